// Where reports go, and where they must not.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "capture.h"

DOUBLE_FREE(first_bug)
DOUBLE_FREE(second_bug)
DOUBLE_FREE(third_bug)

static const char REPORT[] = "moat: double-free blocked";

static int data_file_on(int descriptor) {
    REQUIRE(close(descriptor) == 0 && empty_file() == descriptor);
    return descriptor;
}

MOAT_SCENARIO(a_data_file_that_lands_on_stderr_gets_nothing) {
    int data = data_file_on(STDERR_FILENO);
    first_bug();
    REQUIRE_EQUAL(moat_set(NULL, "canry=on"), EINVAL);
    int saved = dup(data);
    REQUIRE(saved >= 0 && dup2(empty_file(), data) == data && dup2(saved, data) == data);
    second_bug();
    REQUIRE(text_of(data)[0] == '\0');

    set_options("report=fd:2"); // shows that only Moat's doubt kept it empty
    third_bug();
    REQUIRE_HAS(text_of(data), REPORT);
}

ENTRY_POINT(open_data_and_violate) {
    REQUIRE(empty_file() == STDERR_FILENO);
    first_bug();
    REQUIRE(text_of(STDERR_FILENO)[0] == '\0');
}

MOAT_SCENARIO(a_program_that_starts_without_stderr_keeps_its_first_file) {
    close(STDERR_FILENO);
    restart_at("open_data_and_violate");
}

MOAT_SCENARIO(a_log_that_is_put_on_stderr_gets_reports) {
    int log = empty_file();
    REQUIRE(dup2(log, STDERR_FILENO) == STDERR_FILENO);
    first_bug();
    REQUIRE_HAS(text_of(log), REPORT);
    log = empty_file();
    REQUIRE(dup3(log, STDERR_FILENO, 0) == STDERR_FILENO);
    second_bug();
    REQUIRE_HAS(text_of(log), REPORT);
    log = data_file_on(STDERR_FILENO);
    REQUIRE(dup2(log, STDERR_FILENO) == STDERR_FILENO);
    third_bug();
    REQUIRE_HAS(text_of(log), REPORT);
}

MOAT_SCENARIO(a_reopened_stderr_gets_reports) {
    enter_scratch_folder();
    REQUIRE(freopen("log", "a", stderr) == stderr);
    first_bug();
    REQUIRE_HAS(text_at("log"), REPORT);
}

MOAT_SCENARIO(a_descriptor_that_became_a_data_file_gets_nothing) {
    int log = empty_file();
    set_formatted("report=fd:%d", log);
    int data = data_file_on(log);
    set_options("zero=free");
    expect_report("moat: cannot write a report to descriptor");
    expect_report(REPORT);
    first_bug();
    REQUIRE(text_of(data)[0] == '\0');
}

MOAT_SCENARIO(a_file_is_private_and_survives_chdir_and_rotation) {
    enter_scratch_folder();
    REQUIRE(mkdir("%p", 0700) == 0 && chdir("%p") == 0);
    int lowest_free = dup(0);
    close(lowest_free);
    umask(0);
    set_options("report=file:a\\,b%%.%p");
    REQUIRE(chdir("..") == 0);
    set_options("zero=free");
    first_bug();

    char path[40];
    snprintf(path, sizeof path, "%%p/a,b%%.%d", getpid());
    struct stat status;
    REQUIRE(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    REQUIRE(rename(path, "rotated") == 0);
    second_bug();
    REQUIRE_HAS(text_at("rotated"), REPORT);
    REQUIRE_HAS(text_at(path), REPORT);
    REQUIRE(dup(0) == lowest_free);
}

MOAT_SCENARIO(many_processes_append_whole_lines) {
    enum { CHILDREN = 6 };
    enter_scratch_folder();
    set_options("report=file:log,report_format=json");
    pid_t children[CHILDREN];
    for (size_t index = 0; index < CHILDREN; index++) {
        children[index] = fork();
        if (children[index] == 0) {
            first_bug();
            _exit(0);
        }
    }
    for (size_t index = 0; index < CHILDREN; index++) {
        REQUIRE_EQUAL(wait_for(children[index]), 0);
    }
    REQUIRE_COUNT(text_at("log"), "\n", CHILDREN);
    REQUIRE_COUNT(text_at("log"), "}]}\n{\"version\":1,", CHILDREN - 1);
}

MOAT_SCENARIO(a_file_that_cannot_be_opened_is_explained_once) {
    enter_scratch_folder();
    int log = empty_file();
    REQUIRE(dup2(log, STDERR_FILENO) >= 0);
    set_options("report=file:missing/log");
    first_bug();
    second_bug();
    REQUIRE_HAS(text_of(log), "/missing/log (No such file or directory), so it comes here\n");
    REQUIRE_COUNT(text_of(log), REPORT, 2);
    REQUIRE(mkdir("missing", 0700) == 0);
    third_bug();
    REQUIRE_HAS(text_at("missing/log"), REPORT);
}

MOAT_SCENARIO(a_symbolic_link_is_not_followed) {
    enter_scratch_folder();
    REQUIRE(symlink("target", "link") == 0);
    set_options("report=file:link");
    expect_report("moat: cannot write a report to /");
    expect_report(REPORT);
    first_bug();
    REQUIRE(access("target", F_OK) != 0);
}

static bool is_pending(int signal_number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, signal_number);
}

MOAT_SCENARIO(a_closed_pipe_neither_raises_nor_takes_a_signal) {
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    first_bug();
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    REQUIRE(sigprocmask(SIG_BLOCK, &broken_pipe, NULL) == 0 && raise(SIGPIPE) == 0);
    second_bug();
    REQUIRE(is_pending(SIGPIPE));
}

MOAT_SCENARIO(a_limit_on_file_size_raises_no_signal) {
    signal(SIGXFSZ, SIG_DFL);
    capture_reports();
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    first_bug();
    REQUIRE(new_reports()[0] == '\0');
}

MOAT_SCENARIO(a_full_pipe_does_not_stop_the_program) {
    static char page[64 * KIB + 1];
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    int capacity = fcntl(ends[1], F_SETPIPE_SZ, 64 * KIB);
    REQUIRE(capacity == 64 * KIB && write(ends[1], page, 64 * KIB) == capacity);
    set_formatted("report=fd:%d", ends[1]);
    expect_report("moat: cannot write a report to descriptor");
    expect_report(REPORT);
    first_bug();
    REQUIRE(read(ends[0], page, 64 * KIB) == capacity);
    second_bug();
    REQUIRE(read(ends[0], page, 64 * KIB) > 0);
    REQUIRE_HAS(page, REPORT);
}
