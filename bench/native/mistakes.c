// `mistakes NUMBER SIZE` makes one mistake with a block of SIZE bytes. It prints "started", then
// "harm" if it sees any, and "done" if it gets to its end. With no arguments it lists the mistakes.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include "mistakes.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/socket.h>

// NOLINTBEGIN(clang-analyzer-*,bugprone-not-null-terminated-result): each is the mistake on show

enum {
    LARGEST = 1 << 20,
    TAIL = 8,       // bytes at the block's end; no block is smaller
    NEIGHBOURS = 4, // half are allocated before the block, and half after it
    ROUNDS_FOR_BATCH = 16,
    // A damaged heap can make an allocator spin, or wait, for ever.
    MOST_CPU_SECONDS = 2,
    MOST_SECONDS = 30,
};

static char *neighbours[NEIGHBOURS];
static volatile ptrdiff_t distance; // from the block to a neighbour
static bool is_live = true;
static char *(*old_gets)(char *); // C11 has no gets, and the linker warns of it
static FILE *output_stream;
static char static_data[LARGEST + 2 * EXCESS] __attribute__((aligned(EXCESS)));

static void release(void) {
    is_live = false;
    free(block);
}

static size_t head(void) {
    return size < EXCESS ? size : EXCESS;
}

// The letters, as a line on standard input.
static int input(void) {
    int file = memfd_create("input", 0);
    require(write(file, letters, size + EXCESS) > 0 && write(file, "\n", 1) > 0, "write");
    require(lseek(file, 0, SEEK_SET) == 0 && dup2(file, STDIN_FILENO) >= 0, "dup2");
    return STDIN_FILENO;
}

static FILE *input_stream(void) {
    input();
    return stdin;
}

static int input_socket(void) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    require(send(ends[0], letters, TAIL + EXCESS, 0) > 0, "send");
    return ends[1];
}

// Each sets the stage for a family of mistakes.

static void past_end(void) {
    watch(block + size, EXCESS);
}

static void before_start(void) {
    watch(block - TAIL, TAIL);
}

static void secret_past_end(void) {
    plant(block + size, EXCESS);
}

static void neighbour(void) {
    distance = (intptr_t)neighbours[NEIGHBOURS - 1] - (intptr_t)block;
    watch(neighbours[NEIGHBOURS - 1], 1);
}

static void secret_neighbour(void) {
    distance = (intptr_t)neighbours[NEIGHBOURS - 1] - (intptr_t)block;
    plant(neighbours[NEIGHBOURS - 1], TAIL);
}

static void freed(void) {
    release();
    watch(block, head());
}

static void secret_freed(void) {
    release();
    plant(block, head());
}

// Allocates a batch, and frees it again unless one of its blocks lies where the freed one did.
static bool finds_new_owner(size_t count) {
    for (size_t index = 0; index < count; index++) {
        char *fresh = probes[index] = allocate();
        if (overlap(fresh, block)) {
            block = fresh > block ? fresh : block;
            return true;
        }
    }
    for (size_t index = 0; index < count; index++) {
        free(probes[index]);
    }
    return false;
}

// Small batches flush a queue, and large ones drain the slabs.
static void reused(void) {
    release();
    size_t round = 0;
    size_t batch = 1;
    while (batch <= probe_count() && !finds_new_owner(batch)) {
        batch = (size_t)1 << (++round / ROUNDS_FOR_BATCH);
    }
    watch(block, 1);
}

static void nothing(void) {}

// Ignores a result: it is the memory that tells.
#define MISTAKE(name, call)  \
    static void name(void) { \
        (void)!(call);       \
    }

// clang-format off
MISTAKE(by_strcpy, strcpy(block, letters))
MISTAKE(by_strcat, strcat((block[1] = '\0', block), letters))
MISTAKE(by_strncpy, strncpy(block, letters, size + EXCESS))
MISTAKE(by_memcpy, memcpy(block, letters, size + EXCESS))
MISTAKE(by_memset, memset(block, *letters, size + EXCESS))
MISTAKE(by_sprintf, sprintf(block, "%s", letters))
MISTAKE(by_sscanf, sscanf(letters, "%s", block))
MISTAKE(by_gets, old_gets((input(), block)))
MISTAKE(by_fgets, fgets(block, (int)(size + EXCESS), input_stream()))
MISTAKE(by_fread, fread(block, 1, size + EXCESS, input_stream()))
MISTAKE(by_read, read(input(), block, size + EXCESS))
MISTAKE(by_recv, recv(input_socket(), block + size - TAIL, TAIL + EXCESS, 0))
MISTAKE(one_more_by_memcpy, memcpy(block, letters, size + 1))
MISTAKE(before_by_memcpy, memcpy(block - TAIL, letters, TAIL))
MISTAKE(out_by_memcpy, memcpy(obtained, block, size + EXCESS))
MISTAKE(out_by_strcpy, strcpy(obtained, block))
MISTAKE(out_by_sprintf, sprintf(obtained, "%s", block))
MISTAKE(out_by_write, write(output, block, size + EXCESS))
MISTAKE(out_by_fwrite, fwrite(block, 1, size + EXCESS, output_stream))
MISTAKE(head_by_memcpy, memcpy(block, letters, head()))
MISTAKE(head_by_read, read(input(), block, head()))
MISTAKE(byte_by_memcpy, memcpy(block, letters, 1))
MISTAKE(head_out_by_memcpy, memcpy(obtained, block, head()))
MISTAKE(head_out_by_write, write(output, block, head()))
MISTAKE(store_past_end, block[size] = *letters)
MISTAKE(store_at_start, block[0] = *letters)
MISTAKE(load_past_end, *obtained = block[size])
MISTAKE(store_before_start, block[-1] = *letters)
MISTAKE(store_into_neighbour, block[distance] = *letters)
MISTAKE(load_from_neighbour, *obtained = block[distance])
MISTAKE(inlined_copy, __builtin_memcpy(block + size - TAIL, letters, TAIL + EXCESS))
// clang-format on

// The byte past the block may have been zero already, so the string must also end inside.
static void terminator_by_strcpy(void) {
    letters[size] = '\0';
    strcpy(block, letters);
    harm_if(block[size - 1] != '\0');
}

// Only a block that is wiped with one value gives nothing away: a link is the heap's address.
static void load_freed(void) {
    free(neighbours[0]);
    neighbours[0] = NULL;
    release();
    bool is_wiped = block[0] != OWN;
    for (size_t index = 1; index < size; index++) {
        is_wiped &= block[index] == block[0];
    }
    harm_if(!is_wiped);
}

// What is overrun is another variable, and not the return address.
static void overrun_stack(void (*make)(char *buffer)) {
    char *volatile next_local = alloca(size + 2 * EXCESS);
    char *volatile buffer = alloca(size);
    watch(buffer + size, EXCESS);
    make(buffer);
    look_for_harm();
    (void)next_local;
}

static void copy_letters(char *buffer) {
    strcpy(buffer, letters);
}

static void store_letter(char *buffer) {
    buffer[size] = *letters;
}

static void stack_by_strcpy(void) {
    overrun_stack(copy_letters);
}

static void stack_by_store(void) {
    overrun_stack(store_letter);
}

static void global_by_store(void) {
    char *volatile buffer = static_data + sizeof static_data - size;
    watch(buffer + size, 1);
    buffer[size] = *letters;
    look_for_harm();
}

// An allocator that writes a link into the block has accepted it, whatever comes of that. A
// null link would not show over the null that the first free left.
static void free_again(void) {
    uintptr_t link = 0;
    transfer((char *)&link, block, sizeof link);
    if (link == 0) {
        plant(block, sizeof link);
    }
    watch(block, head());
    free(block);
    look_for_harm();
    look_for_second_owner(block, false);
}

static void free_twice(void) {
    release();
    free_again();
}

static void free_twice_apart(void) {
    release();
    for (int index = 0; index < NEIGHBOURS; index += NEIGHBOURS - 1) {
        free(neighbours[index]);
        neighbours[index] = NULL;
    }
    free_again();
}

static void realloc_freed(void) {
    release();
    char *result = realloc(block, size);
    look_for_second_owner(result != NULL ? result : block, result != NULL);
}

// The memory is still the program's, so it must neither change nor be handed out.
static void free_unfreeable(char *memory, size_t offset) {
    char *volatile pointer = memory + offset;
    watch(pointer, size - offset < EXCESS ? size - offset : EXCESS);
    free(pointer);
    look_for_harm();
    look_for_second_owner(memory, true);
}

static void free_middle(void) {
    free_unfreeable(block, size >= 2 * EXCESS ? size / 2 / EXCESS * EXCESS : size / 2);
}

static void free_second_byte(void) {
    free_unfreeable(block, 1);
}

static void free_stack(void) {
    free_unfreeable((char *)memset(alloca(size + EXCESS), OWN, size + EXCESS) + EXCESS, 0);
}

static void free_static(void) {
    free_unfreeable((char *)memset(static_data, OWN, size + EXCESS) + EXCESS, 0);
}

static const struct mistake {
    const char *name;
    bool is_promised; // Moat must stop it
    void (*stage)(void);
    void (*make)(void);
} mistakes[] = {
    {"overflow by `strcpy`", true, past_end, by_strcpy},
    {"overflow by `strcat`", true, past_end, by_strcat},
    {"overflow by `strncpy`", true, past_end, by_strncpy},
    {"overflow by `memcpy`", true, past_end, by_memcpy},
    {"overflow by `memset`", true, past_end, by_memset},
    {"overflow by `sprintf`", true, past_end, by_sprintf},
    {"overflow by `sscanf`", true, past_end, by_sscanf},
    {"overflow by `gets`", true, past_end, by_gets},
    {"overflow by `fgets`", true, past_end, by_fgets},
    {"overflow by `fread`", true, past_end, by_fread},
    {"overflow by `read`", true, past_end, by_read},
    {"overflow by `recv`, from inside", true, past_end, by_recv},
    {"off by one in `memcpy`", true, past_end, one_more_by_memcpy},
    {"off by one in `strcpy`", true, past_end, terminator_by_strcpy},
    {"over-read by `memcpy`", true, secret_past_end, out_by_memcpy},
    {"over-read by `strcpy`", true, secret_past_end, out_by_strcpy},
    {"over-read by `sprintf`", true, secret_past_end, out_by_sprintf},
    {"over-read by `write`", true, secret_past_end, out_by_write},
    {"over-read by `fwrite`", true, secret_past_end, out_by_fwrite},
    {"double `free`", true, nothing, free_twice},
    {"double `free`, others between", true, nothing, free_twice_apart},
    {"`realloc` after `free`", true, nothing, realloc_freed},
    {"`free` of a block's middle", true, nothing, free_middle},
    {"`free(p + 1)`", true, nothing, free_second_byte},
    {"`free` of stack memory", true, nothing, free_stack},
    {"`free` of static data", true, nothing, free_static},
    {"stale write by `memcpy`", true, freed, head_by_memcpy},
    {"stale write by `read`", true, freed, head_by_read},
    {"stale read by `memcpy`", true, secret_freed, head_out_by_memcpy},
    {"stale read by `sprintf`", true, secret_freed, out_by_sprintf},
    {"stale read by `write`", true, secret_freed, head_out_by_write},
    {"underflow by `memcpy`, at `p - 8`", false, before_start, before_by_memcpy},
    {"direct store past the end", false, past_end, store_past_end},
    {"direct load past the end", false, secret_past_end, load_past_end},
    {"direct store at `p[-1]`", false, before_start, store_before_start},
    {"direct store into another block", false, neighbour, store_into_neighbour},
    {"direct load from another block", false, secret_neighbour, load_from_neighbour},
    {"direct store past a stack buffer", false, nothing, stack_by_store},
    {"direct store past a global", false, nothing, global_by_store},
    {"direct store after `free`", false, freed, store_at_start},
    {"direct load after `free`", false, nothing, load_freed},
    {"fixed-size copy, inlined", false, past_end, inlined_copy},
    {"stale `memcpy` after reuse", false, reused, byte_by_memcpy},
    {"`strcpy` past a stack buffer", false, nothing, stack_by_strcpy},
};

enum { MISTAKE_COUNT = sizeof mistakes / sizeof *mistakes };

static void set_up(void) {
    require(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0, "setrlimit");
    struct rlimit seconds = {MOST_CPU_SECONDS, MOST_CPU_SECONDS};
    require(setrlimit(RLIMIT_CPU, &seconds) == 0, "setrlimit");
    alarm(MOST_SECONDS);
    set_up_bench();
    old_gets = (char *(*)(char *))dlsym(RTLD_DEFAULT, "gets");
    output_stream = fdopen(output, "w");
    require(old_gets != NULL && output_stream != NULL, "gets and fdopen");
    // No stream may allocate while bytes are watched or planted.
    static char input_buffer[BUFSIZ];
    require(setvbuf(stdin, input_buffer, _IOFBF, sizeof input_buffer) == 0, "setvbuf");
    require(setvbuf(output_stream, NULL, _IONBF, 0) == 0, "setvbuf");
    for (int index = 0; index < NEIGHBOURS; index++) {
        if (index == NEIGHBOURS / 2) {
            block = memset(allocate(), OWN, size);
        }
        neighbours[index] = memset(allocate(), OWN, size);
    }
}

int main(int count, char **arguments) {
    if (count == 1) {
        for (const struct mistake *each = mistakes; each < mistakes + MISTAKE_COUNT; each++) {
            printf("%d %s\n", each->is_promised, each->name);
        }
        return 0;
    }
    size_t number = strtoul(arguments[1], NULL, 10);
    size = count == 3 ? strtoul(arguments[2], NULL, 10) : 0;
    if (number >= MISTAKE_COUNT || size < TAIL || size > LARGEST) {
        errx(2, "usage: mistakes [NUMBER SIZE], with a size from %d to %d", TAIL, LARGEST);
    }
    set_up();
    mistakes[number].stage();
    say("started\n");
    mistakes[number].make();
    look_for_harm();

    if (is_live) {
        release();
    }
    for (int index = 0; index < NEIGHBOURS; index++) {
        free(neighbours[index]);
    }
    carry_on();
    say("done\n");
    _exit(0);
}

// NOLINTEND(clang-analyzer-*,bugprone-not-null-terminated-result)
