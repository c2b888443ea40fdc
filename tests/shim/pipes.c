// Pipes that meet the allocator: one that gets its reports, and popen's.
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/probes.h"

static void free_twice(void) {
    free(freed(malloc(9)));
}

static void free_twice_and_write(void) {
    free_twice();
    REQUIRE(write(STDERR_FILENO, "x", 1) == 1);
}

ENTRY_POINT(report_to_the_closed_pipe) {
    REQUIRE_EQUAL(run_in_child(free_twice), 0);
    // The program's own write still gets its signal.
    REQUIRE_EQUAL(run_in_child(free_twice_and_write), 128 + SIGPIPE);
}

// A fresh process, because Moat reports only to the standard error that it started with.
MOAT_SCENARIO(a_report_to_a_pipe_without_a_reader_does_not_kill) {
    int ends[2];
    REQUIRE(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    restart_at("report_to_the_closed_pipe");
}

enum { OPEN_COMMANDS = 12, ROUNDS = 300, DEADLOCK_SECONDS = 60 };
static atomic_bool commands_done;

static FILE *start_command(void) {
    FILE *stream = popen("exit 0", "r");
    REQUIRE(stream != NULL);
    return stream;
}

static void *run_command(void *unused) {
    REQUIRE_EQUAL(pclose(start_command()), 0);
    return unused;
}

// With this many open, popen has to grow a list. On a new thread, that takes the heap's locks.
static void *run_commands(void *unused) {
    FILE *streams[OPEN_COMMANDS];
    for (size_t index = 0; index < OPEN_COMMANDS; index++) {
        streams[index] = start_command();
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        run_on_thread(run_command, NULL);
    }
    atomic_store(&commands_done, true);
    for (size_t index = 0; index < OPEN_COMMANDS; index++) {
        REQUIRE_EQUAL(pclose(streams[index]), 0);
    }
    return unused;
}

static void do_nothing(void) {}

// Newer glibc's popen allocates under a lock that fork takes after the allocator's.
SCENARIO(fork_does_not_deadlock_with_popen) {
    alarm(DEADLOCK_SECONDS);
    pthread_t thread = start_thread(run_commands, NULL);
    while (!atomic_load(&commands_done)) {
        REQUIRE_EQUAL(run_in_child(do_nothing), 0);
    }
    join_thread(thread);
}
