// Recordings through fork, exec, every kind of end, and trouble with the file.
#include "playback.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BEFORE = 1001, IN_CHILD, AFTER, IN_DESTRUCTOR, MANY = 40000 };

static void allocate(size_t size, size_t count) {
    for (; count != 0; count--) {
        free(malloc(size));
    }
}

// Gives the child's id.
static pid_t finished_child(void (*work)(void), int status) {
    recording_folder();
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    REQUIRE_EQUAL(wait_for(child), status);
    return child;
}

static void allocate_and_be_killed(void) {
    record("calls");
    allocate(IN_CHILD, MANY);
    raise(SIGKILL);
}

MOAT_SCENARIO(a_killed_process_loses_no_call) {
    struct playback playback = play(finished_child(allocate_and_be_killed, 128 + SIGKILL), 1);
    REQUIRE_EQUAL(playback.count, (size_t)2 * MANY);
    REQUIRE(!playback.has_end);
}

static volatile bool may_end;

static void *allocate_until_told(void *unused) {
    while (!may_end) {
        allocate(BEFORE, 1);
    }
    return unused;
}

MOAT_SCENARIO(a_recording_takes_no_descriptor_from_under_another_thread) {
    record("calls");
    allocate(BEFORE, 1);
    int lowest = dup(STDERR_FILENO);
    pthread_t thread = start_thread(allocate_until_told, NULL);
    for (size_t time = 0; time < 200000; time++) {
        REQUIRE(close(lowest) == 0 && dup(STDERR_FILENO) == lowest);
    }
    may_end = true;
    join_thread(thread);
}

MOAT_SCENARIO(a_bare_fork_of_a_threaded_program_can_exit) {
    record("calls");
    pthread_t thread = start_thread(allocate_until_told, NULL);
    for (size_t time = 0; time < 30; time++) {
        pid_t child = _Fork();
        if (child == 0) {
            _exit(0);
        }
        REQUIRE_EQUAL(wait_for(child), 0);
    }
    may_end = true;
    join_thread(thread);
}

static void allocate_under_a_filter(void) {
    struct sock_filter kill_on_open[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    record("calls");
    allocate(BEFORE, 1);
    expect_report("moat: the recording ends here, because the program sets a seccomp filter");
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(kill_on_open), kill_on_open}) == 0);
    allocate(AFTER, MANY);
}

MOAT_SCENARIO(a_recording_ends_before_a_seccomp_filter) {
    struct playback playback = play(finished_child(allocate_under_a_filter, 0), 1);
    REQUIRE(calls_of_size(&playback, BEFORE) == 1 && calls_of_size(&playback, AFTER) == 0);
}

static void check_child_of(pid_t (*split)(void)) {
    record("calls");
    allocate(BEFORE, 1);
    pid_t child = split();
    if (child == 0) {
        allocate(IN_CHILD, MANY);
        _exit(0);
    }
    REQUIRE_EQUAL(wait_for(child), 0);
    allocate(AFTER, MANY);
    stop_recording();
    struct playback own = play(getpid(), 1);
    struct playback other = play(child, 1);
    REQUIRE(own.count == 2 + (size_t)2 * MANY && calls_of_size(&own, AFTER) == MANY);
    REQUIRE(other.count == (size_t)2 * MANY && calls_of_size(&other, IN_CHILD) == MANY);
    REQUIRE(own.has_end && other.has_end && other.padding == 0);
    REQUIRE_EQUAL(other.calls[0].thread, child);
}

MOAT_SCENARIO(a_fork_child_has_a_file_of_its_own) {
    check_child_of(fork);
}

MOAT_SCENARIO(so_has_a_child_made_without_handlers) {
    check_child_of(_Fork);
}

static void allocate_once(void) {
    allocate(IN_CHILD, 1);
}

MOAT_SCENARIO(a_child_can_record_whatever_other_threads_were_doing) {
    record("calls");
    start_busy_threads();
    pid_t children[20];
    for (size_t index = 0; index < COUNT_OF(children); index++) {
        children[index] = finished_child(allocate_once, 0);
    }
    stop_busy_threads();
    stop_recording();
    for (size_t index = 0; index < COUNT_OF(children); index++) {
        struct playback playback = play(children[index], 1);
        REQUIRE_EQUAL(calls_of_size(&playback, IN_CHILD), 1);
    }
}

MOAT_SCENARIO(the_end_of_a_vfork_child_is_not_its_parents) {
    record("calls");
    allocate(BEFORE, 1);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        _exit(0);
    }
    REQUIRE_EQUAL(wait_for(child), 0);
    allocate(AFTER, MANY);
    stop_recording();
    REQUIRE_EQUAL(play(getpid(), 1).count, 2 + (size_t)2 * MANY);
    REQUIRE(!has_recording(child, 1));
}

static bool allocates_in_destructor;

__attribute__((destructor)) static void destruct(void) {
    allocate(IN_DESTRUCTOR, allocates_in_destructor);
}

ENTRY_POINT(allocate_until_the_end) {
    allocate(AFTER, 1);
    allocates_in_destructor = true;
}

static void allocate_and_restart(void) {
    record("calls");
    allocate(BEFORE, 1);
    setenv("MOAT_OPTIONS", record_option("calls"), 1);
    restart_at("allocate_until_the_end");
}

MOAT_SCENARIO(exec_starts_the_next_file_which_goes_on_through_the_destructors) {
    pid_t child = finished_child(allocate_and_restart, 0);
    struct playback first = play(child, 1);
    struct playback second = play(child, 2);
    REQUIRE(calls_of_size(&first, BEFORE) == 1 && !first.has_end);
    REQUIRE(calls_of_size(&second, AFTER) == 1 && calls_of_size(&second, IN_DESTRUCTOR) == 1);
    REQUIRE(second.has_end && second.padding == 0);
}

static const char *kind;
static void (*way_out)(int);

static void record_and_leave(void) {
    record(kind);
    way_out(7);
}

MOAT_SCENARIO(each_way_out_writes_one_whole_file_of_each_kind) {
    static const struct {
        const char *name;
        size_t content;
        size_t scope;
    } kinds[] = {{"leaks", SNAPSHOT, 0},
                 {"blocks", SNAPSHOT, 2},
                 {"calls", TRACE, 0},
                 {"samples", PROFILE, 0}};
    void (*const ways[])(int) = {exit, _exit, _Exit, quick_exit};
    for (size_t index = 0; index < COUNT_OF(kinds) * COUNT_OF(ways); index++) {
        way_out = ways[index / COUNT_OF(kinds)];
        size_t which = index % COUNT_OF(kinds);
        kind = kinds[which].name;
        pid_t child = finished_child(record_and_leave, 7);
        struct playback playback = play(child, 1);
        REQUIRE(playback.content == kinds[which].content && playback.scope == kinds[which].scope);
        REQUIRE(playback.has_end && playback.padding == 0 && !has_recording(child, 2));
    }
}

// As on a full disk, a write fails. The limit must leave room for this test's standard error.
static void outgrow_the_limit(void) {
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200 * KIB, 200 * KIB}) == 0);
    record("calls");
    allocate(IN_CHILD, MANY);
}

MOAT_SCENARIO(a_file_that_cannot_grow_gives_one_message_and_keeps_what_it_has) {
    expect_report("moat: cannot record into /tmp/moat-recording-");
    struct playback playback = play(finished_child(outgrow_the_limit, 0), 1);
    REQUIRE_BETWEEN(playback.count, 5000, MANY);
    REQUIRE(playback.warnings == 1 && !playback.has_end && playback.padding == 0);
}

MOAT_SCENARIO(a_missing_folder_gives_one_message) {
    char option[200];
    snprintf(option, sizeof option, "%s/missing", record_option("calls"));
    expect_report("moat: cannot record into /tmp/moat-recording-");
    REQUIRE_EQUAL(moat_set(NULL, option), 0);
    allocate(BEFORE, MANY);
}

MOAT_SCENARIO(another_file_of_the_same_name_is_left_alone) {
    char path[200];
    snprintf(path, sizeof path, "%s/%d.1.moat", recording_folder(), getpid());
    expect_report("moat: cannot record into /tmp/moat-recording-");
    record("calls");
    allocate(BEFORE, 1);
    REQUIRE(unlink(path) == 0);
    FILE *other = fopen(path, "w");
    REQUIRE(other != NULL && fputs("mine", other) >= 0 && fflush(other) == 0);
    allocate(AFTER, MANY);
    REQUIRE(fseek(other, 0, SEEK_END) == 0);
    REQUIRE_EQUAL(ftell(other), 4);
    fclose(other);
}
