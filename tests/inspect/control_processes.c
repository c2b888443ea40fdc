// The threads of control=on in the life of a process, which must not notice them.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control_client.h"

MOAT_SCENARIO(there_are_threads_only_while_control_is_on) {
    for (int round = 0; round < 20; round++) {
        REQUIRE_EQUAL(count_threads(), 1);
        start_control();
        REQUIRE_EQUAL(count_threads(), 1 + CONTROL_THREADS);
        require_an_answer();
        set_options("control=off");
    }
}

MOAT_SCENARIO(a_client_can_turn_control_off_and_the_program_on_again) {
    start_control();
    REQUIRE_EQUAL(ask(SET, "control=off"), DONE);
    while (count_threads() != 1) {
        usleep(1000);
    }
    start_control();
    require_an_answer();
}

static void require_own_socket(void) {
    REQUIRE_EQUAL(count_threads(), 1 + CONTROL_THREADS);
    find_socket();
    require_an_answer();
}

ENTRY_POINT(started_with_control) {
    require_own_socket();
}

MOAT_SCENARIO(the_environment_turns_it_on_and_exec_starts_afresh) {
    start_control();
    setenv("MOAT_OPTIONS", "control=on", 1);
    restart_at("started_with_control");
}

static void change_own_options(void) {
    require_own_socket();
    REQUIRE_EQUAL(ask(SET, "poison=640"), DONE);
    REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), DONE);
    REQUIRE_EQUAL(run_in_child(require_own_socket), 0);
}

static void *fork_a_worker(void *unused) {
    REQUIRE_EQUAL(run_in_child(change_own_options), 0);
    return unused;
}

MOAT_SCENARIO(each_forked_worker_answers_for_itself) {
    start_control();
    fork_a_worker(NULL);
    run_on_thread(fork_a_worker, NULL);
    require_an_answer();
    REQUIRE(strstr(reply_body(), "640") == NULL);
}

MOAT_SCENARIO(a_child_without_fork_handlers_does_not_wait_for_its_parents_threads) {
    start_control();
    pid_t child = _Fork();
    if (child == 0) {
        _exit(moat_set(NULL, "control=off"));
    }
    REQUIRE_EQUAL(wait_for(child), 0);
    require_an_answer();
}

static int verdict[2];

static void become_a_daemon(void) {
    REQUIRE(daemon(0, 0) == 0 && dup2(verdict[1], STDOUT_FILENO) == STDOUT_FILENO);
    closefrom(3);
    require_own_socket();
    REQUIRE(write(STDOUT_FILENO, "!", 1) == 1);
}

MOAT_SCENARIO(a_daemon_that_closed_every_descriptor_answers) {
    start_control();
    REQUIRE(pipe(verdict) == 0);
    REQUIRE_EQUAL(run_in_child(become_a_daemon), 0);
    close(verdict[1]);
    REQUIRE_EQUAL(read(verdict[0], &(char){0}, 1), 1);
}

MOAT_SCENARIO(no_descriptor_is_taken_or_kept_open) {
    int ends[2];
    REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
    size_t before = count_entries("/proc/self/fd");
    start_control();
    int waiting = connect_to_control();
    require_an_answer();
    REQUIRE_EQUAL(count_entries("/proc/self/fd"), before + 1);
    close(waiting);
    close(ends[1]);
    REQUIRE_EQUAL(read(ends[0], &(char){0}, 1), 0);
}

// A thread that did not block the signal would take it, and most would end the process.
MOAT_SCENARIO(signals_stay_the_programs) {
    start_control();
    sigset_t all;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &all) == 0 && !sigismember(&all, SIGTERM));
    REQUIRE(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGPIPE, SIGSEGV, SIGRTMIN};
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        REQUIRE(kill(getpid(), signals[index]) == 0);
        require_an_answer();
        REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), DONE);
        REQUIRE_EQUAL(sigtimedwait(&all, NULL, &(struct timespec){0}), signals[index]);
    }
}

static void exit_with_42(void) {
    _exit(42);
}

static pthread_t main_thread;

static void *outlive_main(void *unused) {
    join_thread(main_thread);
    require_an_answer();
    REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), DONE);
    return unused;
}

static void end_main_alone(void) {
    REQUIRE(atexit(exit_with_42) == 0);
    pthread_exit(NULL);
}

static void end_main_first(void) {
    find_socket();
    main_thread = pthread_self();
    start_thread(outlive_main, NULL);
    end_main_alone();
}

static void end_main_after_a_restart(void) {
    REQUIRE(moat_set(NULL, "control=off") == 0);
    start_control();
    end_main_alone();
}

MOAT_SCENARIO(the_process_ends_with_the_last_of_its_own_threads) {
    start_control();
    REQUIRE_EQUAL(run_in_child(end_main_alone), 42);
    REQUIRE_EQUAL(run_in_child(end_main_first), 42);
    REQUIRE_EQUAL(run_in_child(end_main_after_a_restart), 42);
    pthread_exit(NULL);
}

static void start_inside_a_heap(void) {
    moat_heap *heap = moat_heap_create("passing", NULL);
    moat_heap_use(heap);
    errno = EDOM;
    REQUIRE(moat_set(NULL, "control=on") == 0 && errno == EDOM);
    REQUIRE(moat_heap_use(NULL) == heap && moat_heap_destroy(heap) == 0);
    require_own_socket();
    set_options("control=off");
}

MOAT_SCENARIO(the_threads_take_nothing_from_a_private_heap) {
    REQUIRE_EQUAL(run_in_child(start_inside_a_heap), 0);
}
