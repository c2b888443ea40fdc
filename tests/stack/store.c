#include "frames.h"

#include <sys/resource.h>

enum { TURNS = 13, PATHS = 1 << TURNS, THREADS = 4 };

// Each path, read bit by bit, gives a stack of its own.
// NOLINTNEXTLINE(misc-no-recursion)
APART static stack_id follow(size_t path, size_t turns) {
    volatile stack_id id;
    if (turns == 0) {
        id = record_here();
    } else if (path % 2 == 0) {
        id = follow(path / 2, turns - 1);
        __asm__ volatile("nop");
    } else {
        id = follow(path / 2, turns - 1);
    }
    return id;
}

static void *record_all(void *ids) {
    for (size_t path = 0; path < PATHS; path++) {
        ((stack_id *)ids)[path] = follow(path, TURNS);
    }
    return NULL;
}

static size_t path_of(stack_id id, uintptr_t even_turn) {
    struct stack stack;
    stack_recall(&stack, id);
    size_t path = 0;
    for (size_t turn = 1; turn <= TURNS; turn++) {
        path = 2 * path + (stack.frames[turn].offset != even_turn);
    }
    return path;
}

static void threads_agree(void) {
    static stack_id ids[THREADS][PATHS];
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        threads[index] = start_thread(record_all, ids[index]);
    }
    for (size_t index = 0; index < THREADS; index++) {
        join_thread(threads[index]);
    }
    struct stack even;
    stack_recall(&even, ids[0][0]);
    for (size_t path = 0; path < PATHS; path++) {
        REQUIRE_EQUAL(path_of(ids[0][path], even.frames[1].offset), path);
        for (size_t index = 1; index < THREADS; index++) {
            REQUIRE_EQUAL(ids[index][path], ids[0][path]);
        }
    }
}

SCENARIO(threads_get_one_id_for_each_stack) {
    threads_agree();
}

static void *record_longer_stacks(void *unused) {
    for (size_t path = 0; path < 8 * PATHS; path++) {
        REQUIRE(follow(path, TURNS + 3) != 0);
    }
    return unused;
}

SCENARIO(a_child_forked_amid_recording_can_record) {
    pthread_t thread = start_thread(record_longer_stacks, NULL);
    for (size_t round = 0; round < 3; round++) {
        REQUIRE_EQUAL(run_in_child(threads_agree), 0);
    }
    join_thread(thread);
}

SCENARIO(without_memory_new_stacks_are_unknown_and_old_ones_stay) {
    static stack_id ids[PATHS];
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
    record_all(ids);
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);

    struct stack stack;
    stack_recall(&stack, ids[0]);
    REQUIRE_AT_LEAST(stack.depth, TURNS + 2);
    stack_recall(&stack, ids[PATHS - 1]);
    REQUIRE_EQUAL(stack.depth, 0);
    REQUIRE(record_here() != 0);
}
