// error_exitcode, and the calls that Moat stands in front of for the sake of reports.
#include <errno.h>
#include <fcntl.h>

#include "capture.h"

DOUBLE_FREE(first_bug)

static void (*way_out)(int);
static int trail = -1;
static bool violates_in_destructor;

static void leave_cleanly(void) {
    way_out(3);
}

static void violate_and_leave(void) {
    first_bug();
    first_bug();
    way_out(3);
}

MOAT_SCENARIO(every_way_out_gives_the_status_and_the_count) {
    void (*const ways[])(int) = {exit, _exit, _Exit, quick_exit};
    capture_reports();
    for (size_t index = 0; index < COUNT_OF(ways); index++) {
        way_out = ways[index];
        set_options("error_exitcode=0");
        REQUIRE_EQUAL(run_in_child(violate_and_leave), 3);
        REQUIRE_HAS(new_reports(), "[2 times]");
        set_options("error_exitcode=255");
        REQUIRE_EQUAL(run_in_child(leave_cleanly), 3);
        REQUIRE_EQUAL(run_in_child(violate_and_leave), 255);
        REQUIRE_HAS(new_reports(), "[2 times]");
    }
}

static void note_handler(void) {
    dprintf(trail, "handler,");
}

__attribute__((destructor)) static void note_destructor(void) {
    if (trail >= 0) {
        dprintf(trail, "destructor,");
    }
    if (violates_in_destructor) {
        first_bug();
    }
}

static void leave_a_trail(void) {
    REQUIRE(atexit(note_handler) == 0 && at_quick_exit(note_handler) == 0);
    static FILE *stream;
    stream = fdopen(trail, "a");
    REQUIRE(stream != NULL && fputs("flush", stream) >= 0);
    violate_and_leave();
}

MOAT_SCENARIO(handlers_destructors_and_streams_are_not_skipped) {
    set_options("report=none,error_exitcode=9");
    trail = empty_file();
    way_out = quick_exit;
    REQUIRE_EQUAL(run_in_child(leave_a_trail), 9);
    way_out = exit;
    REQUIRE_EQUAL(run_in_child(leave_a_trail), 9);
    REQUIRE(strcmp(text_of(trail), "handler,handler,destructor,flush") == 0);
}

static void violate_only_in_the_destructor(void) {
    violates_in_destructor = true;
    exit(0);
}

MOAT_SCENARIO(a_violation_in_a_destructor_counts) {
    set_options("report=none,error_exitcode=9");
    REQUIRE_EQUAL(run_in_child(violate_only_in_the_destructor), 9);
}

// What a child of vfork does here is what real programs do, whatever POSIX allows.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
static int run_in_borrower(void (*work)(void)) {
    pid_t child = vfork();
    if (child == 0) {
        work();
        _exit(0);
    }
    return wait_for(child);
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

static void do_nothing(void) {}

static void free_a_global(void) {
    free(opaque_pointer(&trail));
}

static void be_a_guilty_parent(void) {
    first_bug();
    first_bug();
    REQUIRE_EQUAL(run_in_child(do_nothing), 0);
    REQUIRE_EQUAL(run_in_borrower(do_nothing), 0);
    REQUIRE_COUNT(new_reports(), "times]", 0);
    exit(0);
}

MOAT_SCENARIO(a_child_of_vfork_and_its_parent_have_their_own_status) {
    capture_reports();
    set_options("error_exitcode=9");
    REQUIRE_EQUAL(run_in_child(be_a_guilty_parent), 9);
    REQUIRE_HAS(new_reports(), "[2 times]");
    REQUIRE_EQUAL(run_in_borrower(free_a_global), 9);
}

static void redirect_stderr(void) {
    REQUIRE(dup2(trail, STDERR_FILENO) >= 0);
}

MOAT_SCENARIO(a_child_of_vfork_redirects_only_its_own_reports) {
    int log = empty_file();
    REQUIRE(dup2(log, STDERR_FILENO) >= 0);
    trail = empty_file();
    REQUIRE_EQUAL(run_in_borrower(redirect_stderr), 0);
    first_bug();
    REQUIRE_HAS(text_of(log), "moat: double-free");
}

SCENARIO(dup2_and_dup3_behave_as_in_glibc) {
    int file = empty_file();
    errno = EDOM;
    REQUIRE(dup2(file, file) == file && dup2(file, 100) == 100);
    REQUIRE(errno == EDOM); // NOLINT(clang-analyzer-unix.Errno): glibc leaves it alone
    REQUIRE(dup3(file, 101, O_CLOEXEC) == 101 && fcntl(101, F_GETFD) == FD_CLOEXEC);
    REQUIRE(dup2(102, 102) == -1 && errno == EBADF);
    REQUIRE(dup3(file, file, 0) == -1 && errno == EINVAL);
    REQUIRE(dup2(102, STDERR_FILENO) == -1 && errno == EBADF);
}
