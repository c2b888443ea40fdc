// What a report says, and what follows it.
#include <errno.h>
#include <signal.h>

#include "capture.h"

DOUBLE_FREE(free_twice)

MOAT_SCENARIO(abort_ends_the_program_at_a_bad_free) {
    set_options("on_error=abort");
    expect_report("moat: double-free aborted: free()");
    REQUIRE_EQUAL(run_in_child(free_twice), 128 + SIGABRT);
}

static void allocate_and_exit(int signal_number) {
    (void)signal_number;
    churn(1, 1000);
    _exit(42);
}

static void verify_a_damaged_heap(void) {
    signal(SIGABRT, allocate_and_exit);
    filled_block(10, 0)[10] = 0;
    moat_verify();
}

MOAT_SCENARIO(the_programs_abort_handler_can_allocate) {
    set_options("on_error=abort");
    expect_report("moat: corruption aborted: moat_verify()");
    REQUIRE_EQUAL(run_in_child(verify_a_damaged_heap), 42);
}

MOAT_SCENARIO(a_report_that_cannot_be_written_keeps_errno) {
    REQUIRE(close(STDERR_FILENO) == 0);
    errno = EDOM;
    free_twice();
    REQUIRE(errno == EDOM);
}

enum { LINE_OF_FREE = __LINE__ + 2 };
__attribute__((noinline)) static void free_the_middle(char *block) {
    free(opaque_pointer(block + 16));
    opaque_pointer(block);
}

MOAT_SCENARIO(a_report_names_the_block_and_the_callers_place) {
    char *block = malloc(64);
    capture_reports();
    free_the_middle(block);
    char expected[300];
    snprintf(expected, sizeof expected,
             "moat: invalid-free blocked: free() was given %p, at offset 16 in a block of 64 "
             "bytes\n  at free_the_middle (policy.c:%d)\n  at ",
             (void *)(block + 16), LINE_OF_FREE);
    REQUIRE_HAS(new_reports(), expected);
}

MOAT_SCENARIO(a_json_report_names_the_same) {
    capture_reports();
    set_options("report_format=json");
    free_the_middle(malloc(64));
    const char *report = new_reports();
    REQUIRE_COUNT(report, "\n", 1);
    REQUIRE_HAS(report, "\"kind\":\"invalid-free\",\"action\":\"blocked\"");
    REQUIRE_HAS(report, "\"block_size\":64,\"stack\":[{\"function\":\"free_the_middle\",\"file\":");
}
