// fork, vfork and posix_spawn while other threads are inside the allocator.
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/support.h"

enum { CHILD_COUNT = 30, DEADLOCK_SECONDS = 60 };

static void *inherited_block;

static void *allocate_every_size(void *unused) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        char *block = malloc(sample_sizes[index]);
        REQUIRE(block != NULL);
        block[0] = block[sample_sizes[index] - 1] = 1;
        free(block);
    }
    return unused;
}

static void allocate_in_child(void) {
    alarm(DEADLOCK_SECONDS); // a stuck child must not outlive the test
    allocate_every_size(NULL);
    REQUIRE(holds_pattern(inherited_block, 100));
    free(inherited_block);
    run_on_thread(allocate_every_size, NULL);
    require_expected_allocator();
}

static void *fork_repeatedly(void *unused) {
    for (size_t round = 0; round < CHILD_COUNT; round++) {
        REQUIRE_EQUAL(run_in_child(allocate_in_child), 0);
    }
    return unused;
}

static void fork_among_busy_threads(void) {
    inherited_block = patterned_block(100);
    start_busy_threads();
    fork_repeatedly(NULL);
    stop_busy_threads();
    REQUIRE(holds_pattern(inherited_block, 100));
}

SCENARIO(a_fork_child_allocates_at_once) {
    fork_among_busy_threads();
}

SCENARIO(two_threads_that_never_allocated_fork_at_the_same_time) {
    inherited_block = patterned_block(100);
    pthread_t first = start_thread(fork_repeatedly, NULL);
    pthread_t second = start_thread(fork_repeatedly, NULL);
    join_thread(first);
    join_thread(second);
}

static atomic_bool streams_done;

static void *allocate_holding_a_stream(void *stream) {
    while (!atomic_load(&streams_done)) {
        flockfile(stream);
        allocate_every_size(NULL);
        funlockfile(stream);
        sched_yield(); // the lock is not fair
    }
    return NULL;
}

static void *flush_all_streams(void *unused) {
    while (!atomic_load(&streams_done)) {
        REQUIRE(fflush(NULL) == 0);
        sched_yield();
    }
    return unused;
}

// fork needs the list of streams, whose holder waits for a stream, whose holder is in malloc.
SCENARIO(fork_does_not_deadlock_with_threads_that_hold_streams) {
    inherited_block = patterned_block(100);
    pthread_t holder = start_thread(allocate_holding_a_stream, stdout);
    pthread_t flusher = start_thread(flush_all_streams, NULL);
    fork_repeatedly(NULL);
    atomic_store(&streams_done, true);
    join_thread(holder);
    join_thread(flusher);
}

static size_t handler_calls;

static void allocating_handler(void) {
    allocate_every_size(NULL);
    handler_calls++;
}

static void register_handlers(void) {
    REQUIRE(pthread_atfork(allocating_handler, allocating_handler, allocating_handler) == 0);
}

// Handlers registered before the allocator's own run between its lock and its unlock.
static void before_constructors(int count, char **arguments, char **environment) {
    (void)environment;
    if (count == 2 && strstr(arguments[1], "registered_first") != NULL) {
        register_handlers();
    }
}
__attribute__((section(".preinit_array"),
               used)) static void (*preinit)(int, char **, char **) = before_constructors;

SCENARIO(fork_handlers_registered_first_may_allocate) {
    fork_among_busy_threads();
    REQUIRE_EQUAL(handler_calls, 2 * CHILD_COUNT);
}

SCENARIO(fork_handlers_registered_last_may_allocate) {
    free(malloc(1));
    register_handlers();
    fork_among_busy_threads();
    REQUIRE_EQUAL(handler_calls, 2 * CHILD_COUNT);
}

// POSIX forbids this, but shells do it and glibc allows it. The child works on the parent's heap.
__attribute__((noinline)) static void allocate_in_vfork_child(void) {
    pid_t child = vfork();
    if (child == 0) {
        allocate_every_size(NULL);
        inherited_block = patterned_block(100);
        _exit(EXIT_SUCCESS);
    }
    REQUIRE_EQUAL(wait_for(child), 0);
}

SCENARIO(a_vfork_child_allocates_at_once) {
    start_busy_threads();
    for (size_t round = 0; round < CHILD_COUNT; round++) {
        allocate_in_vfork_child();
        require_live_block(inherited_block, 100);
        free(inherited_block);
    }
    stop_busy_threads();
}

ENTRY_POINT(spawned) {
    allocate_every_size(NULL);
}

SCENARIO(a_spawned_child_allocates_at_once) {
    char *arguments[] = {(char[]){"scenario"}, (char[]){"spawned"}, NULL};
    start_busy_threads();
    for (size_t round = 0; round < CHILD_COUNT; round++) {
        pid_t child;
        REQUIRE(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
        REQUIRE_EQUAL(wait_for(child), 0);
    }
    stop_busy_threads();
}

static int exit_at_once(void *status) {
    _exit((int)(intptr_t)status);
}

// Chromium's sandbox does this, to change its root folder.
static int run_without_thread_data(void) {
    static char stack[64 * KIB] __attribute__((aligned(16)));
    static char zeros[64 * KIB] __attribute__((aligned(64)));
    int flags = CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD;
    return wait_for(clone(exit_at_once, stack + sizeof stack, flags, (void *)7, NULL,
                          zeros + sizeof zeros / 2));
}

SCENARIO(a_child_with_no_thread_data_can_exit) {
    REQUIRE_EQUAL(run_without_thread_data(), 7);
    if (on_moat()) {
        expect_report("moat: invalid-free");
        free(opaque_pointer(&environ));
        REQUIRE_EQUAL(run_without_thread_data(), 7);
    }
}
