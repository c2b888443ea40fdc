// Smashed stacks and damaged tables, beside pages that cannot be read. A stray read ends the test.
#include "frames.h"

#include "stack/image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROOM_BYTES = 256 * 1024, SMASHED_WORDS = 200, ROUNDS = 3000 };

static uint64_t seed = 1;

// Between two inaccessible pages.
static char *map_fenced(size_t bytes) {
    char *start =
        mmap(NULL, bytes + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(start + page_size(), bytes, PROT_READ | PROT_WRITE) == 0);
    return start + page_size();
}

static char *stack_end;
static size_t cut_short;

static uintptr_t misleading_word(void) {
    uint64_t number = next_random(&seed);
    const uintptr_t near[] = {0,
                              (uintptr_t)stack_end,
                              (uintptr_t)map_fenced,
                              (uintptr_t)getpid,
                              (uintptr_t)stack_end - ROOM_BYTES,
                              number};
    return near[number % COUNT_OF(near)] + next_random(&seed) % 1024 * (number & 64 ? 8 : 1) - 512;
}

APART static void smash_and_capture(void) {
    static uintptr_t saved[SMASHED_WORDS];
    static struct stack sound;
    static struct stack stack;
    volatile uintptr_t *words = (uintptr_t *)__builtin_frame_address(0);
    capture_here(&sound);
    for (size_t index = 0; index < SMASHED_WORDS; index++) {
        saved[index] = words[index];
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t count = next_random(&seed) % SMASHED_WORDS; count != 0; count--) {
            words[next_random(&seed) % SMASHED_WORDS] = misleading_word();
        }
        capture_here(&stack);
        for (size_t index = 0; index < SMASHED_WORDS; index++) {
            words[index] = saved[index];
        }
        REQUIRE_BETWEEN(stack.depth, 1, STACK_DEPTH);
        cut_short += stack.depth < sound.depth;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
APART static void pile_up_frames(size_t count) {
    opaque_pointer(__builtin_alloca(opaque_size(64))); // so that the frame pointer matters
    count == 0 ? smash_and_capture() : pile_up_frames(count - 1);
    KEEP_FRAME();
}

static void smash(void) {
    cut_short = 0;
    pile_up_frames(24);
    REQUIRE_AT_LEAST(cut_short, ROUNDS / 2);
}

static void *smash_on_thread(void *unused) {
    smash();
    return unused;
}

SCENARIO(a_smashed_thread_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    stack_end = map_fenced(ROOM_BYTES) + ROOM_BYTES;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstack(&attributes, stack_end - ROOM_BYTES, ROOM_BYTES) == 0);
    REQUIRE(pthread_create(&thread, &attributes, smash_on_thread, NULL) == 0);
    join_thread(thread);
}

static void smash_coroutine(char *start) {
    static ucontext_t home;
    static ucontext_t coroutine;
    REQUIRE(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = start, .ss_size = (size_t)(stack_end - start)};
    coroutine.uc_link = &home;
    makecontext(&coroutine, smash, 0);
    REQUIRE(swapcontext(&home, &coroutine) == 0);
}

SCENARIO(a_smashed_coroutine_stack_that_has_shrunk) {
    char *start = map_fenced(ROOM_BYTES);
    stack_end = start + ROOM_BYTES;
    smash_coroutine(start);
    stack_end -= page_size();
    REQUIRE(mprotect(stack_end, page_size(), PROT_NONE) == 0);
    smash_coroutine(start);
}

// A fenced copy of some bytes, which ends at the fence.
static struct reader fenced_copy(const void *bytes, size_t count) {
    size_t room = round_up(count, page_size());
    uint8_t *copy = memcpy(map_fenced(room) + room - count, bytes, count);
    return (struct reader){copy, copy + count, false};
}

// Changes a few bytes of `part`, asks a question, and puts them back. Counts the good answers.
static size_t fuzz(struct reader part, bool (*ask)(void)) {
    size_t answers = 0;
    for (size_t round = 0; round < 10 * ROUNDS; round++) {
        struct {
            uint8_t *place;
            uint8_t byte;
        } changes[64];
        size_t count = next_random(&seed) % COUNT_OF(changes);
        for (size_t index = 0; index < count; index++) {
            changes[index].place = (uint8_t *)part.next + next_random(&seed) % reader_left(&part);
            changes[index].byte = *changes[index].place;
            *changes[index].place = (uint8_t)(next_random(&seed) % 2 ? next_random(&seed) : 0xFF);
        }
        answers += ask();
        while (count-- != 0) {
            *changes[count].place = changes[count].byte;
        }
    }
    return answers;
}

static struct unwind_tables tables;
static uintptr_t function; // as the copied tables see it

static bool ask_for_rule(void) {
    struct description description;
    uintptr_t address = function + next_random(&seed) % 4096;
    return description_find(&description, &tables, address) &&
           rule_at(&description, address).is_plain;
}

SCENARIO(damaged_unwind_tables) {
    tables = image_unwind_tables(image_around((uintptr_t)smash));
    struct reader real = reader_from(tables.segment, tables.index);
    tables.segment = fenced_copy(real.next, reader_left(&real));
    tables.index = (uintptr_t)tables.segment.next;
    function = (uintptr_t)map_fenced + tables.index - (uintptr_t)real.next;
    REQUIRE_BETWEEN(fuzz(tables.segment, ask_for_rule), ROUNDS, 10 * ROUNDS - 1);
}

static struct reader file;

static bool ask_for_id_and_name(void) {
    struct reader id = elf_file_build_id(file);
    const char *name = elf_file_function(file, function);
    return reader_left(&id) != 0 && name != NULL && strcmp(name, "call_back") == 0;
}

SCENARIO(a_damaged_elf_file) {
    static char bytes[64 * KIB];
    ssize_t count = read(open(PLUGIN_DIRECTORY "/stripped.so", O_RDONLY), bytes, sizeof bytes);
    REQUIRE_BETWEEN((size_t)count, 1, sizeof bytes - 1);
    file = fenced_copy(bytes, (size_t)count);
    while (!ask_for_id_and_name()) {
        REQUIRE(++function < 128 * KIB);
    }
    REQUIRE_BETWEEN(fuzz(file, ask_for_id_and_name), ROUNDS, 10 * ROUNDS - 1);
}
