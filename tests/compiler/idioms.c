// What correct programs do, or programs that have always worked. None may be reported.
#include "cases.h"
#include "moat.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-array-bounds*,misc-no-recursion): the odd ways on
// show

enum { CROWD = 64 };

// Full slots side by side, so that a pointer just outside one block is inside another.
static void make_crowd(int *blocks[CROWD]) {
    for (int index = 0; index < CROWD; index++) {
        blocks[index] = filled(0, 31);
    }
}

APART void set(int *array, long index) {
    array[index] = 7;
}

APART void set_last(char *end) {
    end[-1] = 7;
}

APART void write_all(char *bytes, size_t count) {
    for (size_t index = 0; index < count; index += hidden(7)) {
        bytes[index] = 1;
    }
    memset(bytes, 2, count);
    snprintf(bytes, count, "%*d", (int)count - 1, 0);
    EXPECT(strlen(bytes) == count - 1);
}

CASE(one_past_the_end) {
    static char global[32];
    for (long size = 1; size < 300000; size += size / 4 + 1) {
        char *block = filled(0, size);
        set_last(use(block + size));
        EXPECT(block[size - 1] == 7);
        free(block);
    }
    char first[32];
    char second[32];
    set_last(use(first + 32));
    set_last(use(second + 32));
    set_last(use(global + 32));
}

struct owner {
    long number;
    struct link {
        struct link *next;
    } link;
    char text[];
};

CASE(container_and_flexible_array) {
    struct owner *made = filled(0, sizeof *made + 5);
    struct link *link = use(&made->link);
    struct owner *found = (struct owner *)((char *)link - offsetof(struct owner, link));
    found->number = 1;
    found->text[hidden(4)] = 'x';
    EXPECT(made->number == 1 && made->text[4] == 'x');
}

CASE(one_based_arrays) {
    int *blocks[CROWD];
    make_crowd(blocks);
    for (int index = 0; index < CROWD; index++) {
        set(use(blocks[index] - 1), hidden(1));
        EXPECT(blocks[index][0] == 7);
    }
}

static int table[8];
static int table_before[8];
static int *table_from_ten = table - 10;
int *table_before_from_minus_ten = table_before + 18;

CASE(offset_variables) {
    set(*(int **)use(&table_from_ten), hidden(10));
    set(*(int **)use(&table_before_from_minus_ten), hidden(-18));
    int first[8] = {0};
    int second[8] = {0};
    set(use(first + DISTANCE(first, second)), DISTANCE(second, first));
    set(use(second + DISTANCE(second, first)), DISTANCE(first, second));
    EXPECT(table[0] == 7 && table_before[0] == 7 && first[0] == 7 && second[0] == 7);
}

struct window {
    char *base;
    long first, end;
};

APART long sum_window(const struct window *window) {
    long sum = 0;
    for (long index = window->first; index < window->end; index += 1 + (sum & 1)) {
        sum += window->base[index];
    }
    return sum;
}

// As in zstd, the base is wherever the indices so far put it.
static void look_through_window(char *bytes, char *base) {
    struct window window = {bytes - DISTANCE(base, bytes), DISTANCE(base, bytes), 0};
    window.end = window.first + 100;
    memset(bytes, 2, 100);
    EXPECT(sum_window(use(&window)) == 200);
}

CASE(windows_whose_base_is_anywhere) {
    static char global[100];
    char local[100];
    char *mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *freed = filled(0, 100);
    free(freed);
    char *places[] = {filled(0, 100), filled(0, 1 << 20), global, local, mapped, freed,
                      NULL,           (char *)-4096};
    for (int bytes = 0; bytes < 5; bytes++) {
        for (int base = 0; base < 8; base++) {
            look_through_window(use(places[bytes]), use(places[base]));
        }
    }
}

CASE(stray_that_is_kept_through_realloc) {
    int *other = filled(0, 64);
    int *block = filled(0, 100);
    const long distance = DISTANCE(block, other);
    int *stray = use(block + distance);
    EXPECT(use(realloc(use(block), 104)) == block);
    set(stray, -distance);
}

CASE(stray_of_unchecked_code) {
    set(plus(filled(0, 16), -4), hidden(1)); // in the spare bytes of the slot before
}

CASE(casts_through_integers) {
    int *blocks[CROWD];
    make_crowd(blocks);
    for (int index = 0; index < CROWD; index++) {
        int *tagged = use((void *)((uintptr_t)blocks[index] | 3));
        set((int *)((uintptr_t)tagged & -(uintptr_t)4), hidden(6));
        const uintptr_t mixed = hidden((long)((uintptr_t)blocks[0] ^ (uintptr_t)blocks[index]));
        set((int *)(mixed ^ (uintptr_t)blocks[0]), hidden(1));
        const uintptr_t number = (uintptr_t)blocks[index];
        set(use((int *)(number - 8)), hidden(2));
        *(int *)((uintptr_t)blocks[0] + DISTANCE((char *)blocks[0], blocks[index])) += 1;
        EXPECT(blocks[index][0] == 8);
    }
}

CASE(pointers_moved_after_realloc) {
    char *old = filled(0, 64);
    char *inner = use(old + 10);
    char *moved = realloc(use(old), 100000);
    inner += DISTANCE(old, moved);
    *inner = 1;
    EXPECT(moved[10] == 1);
}

CASE(wild_pointers_that_are_never_followed) {
    const long *wild = use((void *)0xDEAD000000000001);
    long sum = 0;
    for (long index = 0; index < 100; index++) {
        sum += index > hidden(100) ? wild[index * index] + *wild : 1;
    }
    memcpy(use(NULL), use(wild + 1), hidden(0));
    EXPECT(sum == 100);
}

CASE(loop_that_stops_before_its_limit) {
    const char *text = memset(filled(1, 50), 0, 1);
    long length = 0;
    for (const long limit = hidden(1000000); length < limit && text[length] != 0;) {
        length++;
    }
    EXPECT(length == 0);
}

static void dive(int depth, void (*at_bottom)(void)) {
    char small[20];
    char varying[hidden(depth + 1)];
    use(small);
    use(varying);
    depth == 0 ? at_bottom() : dive(depth - 1, at_bottom);
    write_all(small, sizeof small);
}

static void dive_and_jump(void) {
    dive(40, jump_out);
}

CASE(longjmp_in_unchecked_code) {
    catch_jump(dive_and_jump);
    with_plain_stack(write_all);
}

static jmp_buf own_catcher;

static void jump_to_own(void) {
    longjmp(own_catcher, 1);
}

CASE(longjmp_in_checked_code) {
    for (volatile int round = 0; round < 300; round++) {
        if (setjmp(own_catcher) == 0) {
            dive(round % 50, jump_to_own);
        }
    }
    with_plain_stack(write_all);
}

static void end_thread(void) {
    pthread_exit(NULL);
}

static void *dive_or_write(void *dives) {
    dives != NULL ? dive(40, end_thread) : with_plain_stack(write_all);
    return NULL;
}

static void *write_array(void *array) {
    write_all(array, 100);
    return NULL;
}

CASE(stacks_of_other_threads) {
    char array[100];
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, dive_or_write, array) + pthread_join(thread, NULL) == 0);
    EXPECT(pthread_create(&thread, NULL, dive_or_write, NULL) + pthread_join(thread, NULL) == 0);
    EXPECT(pthread_create(&thread, NULL, write_array, array) + pthread_join(thread, NULL) == 0);
}

static ucontext_t outer, inner;

static void switch_out(void) {
    swapcontext(&inner, &outer);
}

static void coroutine(void) {
    dive(10, switch_out);
}

static void switch_in(void) {
    swapcontext(&outer, &inner);
}

CASE(coroutines) {
    enum { BYTES = 256 * 1024 };
    static char global[BYTES];
    char local[BYTES];
    char *stacks[] = {malloc(BYTES), global, local};
    for (int index = 0; index < 6; index++) {
        getcontext(&inner);
        inner.uc_stack = (stack_t){.ss_sp = stacks[index / 2], .ss_size = BYTES};
        inner.uc_link = &outer;
        makecontext(&inner, coroutine, 0);
        dive(5, switch_in);
        if (index % 2 == 0) {
            dive(3, switch_in);
        }
        for (int start = BYTES - 4096; start < BYTES - 200; start += 8) {
            write_all(stacks[index / 2] + start, 200);
        }
    }
}

static volatile int signals;

static void do_nothing(void) {}

static void handle(int number) {
    char array[40];
    set_last(use(array + number));
    signals++;
}

CASE(signals_at_any_moment) {
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 100) {
        dive(8, do_nothing);
    }
}

CASE(recursion_beyond_the_records) {
    dive(2500, do_nothing);
}

CASE(fork_child) {
    char array[50];
    const pid_t child = fork();
    write_all(use(array), sizeof array);
    if (child == 0) {
        _exit(0);
    }
    int status = 1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

APART long add_up(int count, ...) {
    va_list list;
    va_start(list, count);
    long sum = 0;
    while (count-- != 0) {
        sum += va_arg(list, long);
    }
    va_end(list);
    return sum;
}

CASE(variable_arguments) {
    EXPECT(add_up(9, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L) == 45);
}

struct large {
    long numbers[12];
};

APART long last_of(struct large large) {
    return ((long *)use(large.numbers))[hidden(11)];
}

CASE(arguments_where_an_array_of_variable_length_was) {
    for (long length = 1; length < 100; length += 10) {
        {
            char gone[hidden(length)];
            use(gone);
        }
        EXPECT(last_of(*(struct large *)filled(0, sizeof(struct large))) == 0);
        EXPECT(add_up(9, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L) == 45);
    }
}

__attribute__((preserve_most, noinline)) static int either(const int *one, const int *other) {
    return hidden(0) ? *one : other[1] + (int)hidden(0);
}

CASE(function_that_preserves_registers) {
    EXPECT(either(use(NULL), filled(0, 8)) == 0);
}

int row_before[100], row[100], row_after[100];

struct view {
    int *base;
    long count;
};

__attribute__((noinline, weak)) struct view view_of_row(void) {
    return (struct view){row - 50, 100};
}

CASE(stray_in_a_constant_struct) {
    use(row_before);
    use(row_after);
    set(view_of_row().base, hidden(60));
    EXPECT(row[10] == 7);
}

#define IN_SET __attribute__((section("numbers"), used, retain))
IN_SET static int first_number = 1;
IN_SET static int second_number = 2;
extern int __start_numbers[], __stop_numbers[];

CASE(variables_gathered_by_the_linker) {
    int sum = 0;
    for (const int *each = use(__start_numbers); each < __stop_numbers; each++) {
        sum += *each;
    }
    EXPECT(sum == 3);
}

CASE(alignment_is_kept) {
    _Alignas(256) static char global[3];
    _Alignas(128) char local[3];
    EXPECT((uintptr_t)use(global) % 256 == 0 && (uintptr_t)use(local) % 128 == 0);
}

CASE(blocks_of_every_kind) {
    moat_heap *heap = moat_heap_create("own", "");
    for (long size = 1; size < 40 << 20; size += size / 2 + 1) {
        char *blocks[] = {calloc(1, size), aligned_alloc(4096, size),
                          realloc(filled(0, size / 3 + 1), size), realloc(malloc(2 * size), size),
                          moat_heap_alloc(heap, size, 16)};
        for (int index = 0; index < 5; index++) {
            char *block = use(blocks[index]);
            block[0] = block[size / 2] = 1;
            set_last(use(block + size));
            free(block);
        }
    }
    EXPECT(moat_heap_destroy(heap) == 0 && moat_verify() == 0);
}

MOAT_UNCHECKED static int peek(const char *block, long index) {
    return block[index];
}

MOAT_UNCHECKED __attribute__((always_inline)) static inline int peek_in_line(const char *block) {
    return block[13];
}

CASE(exempt_functions) {
    hidden(peek_in_line(filled(1, 13)));
    hidden(peek(filled(1, 13), hidden(13)));
}

static int chosen(void) {
    return 5;
}

static int (*choose(void))(void) {
    static int (*volatile choices[])(void) = {chosen};
    int (*volatile *volatile place)(void) = choices;
    return *place;
}

int resolved(void) __attribute__((ifunc("choose")));

CASE(function_that_the_loader_resolves) {
    EXPECT(resolved() == 5);
}

// NOLINTEND(clang-analyzer-*,clang-diagnostic-array-bounds*,misc-no-recursion)
