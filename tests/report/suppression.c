#include <signal.h>

#include "capture.h"
#include "support/violations.h"

DOUBLE_FREE(shared_bug)

__attribute__((noinline)) static void legacy_caller(void) {
    shared_bug();
    opaque_pointer(NULL);
}

MOAT_SCENARIO(any_frame_matches_and_other_paths_to_the_bug_do_not) {
    capture_reports();
    set_options("suppress=module:libnone.so;function:legacy_*");
    for (size_t time = 0; time < opaque_size(2); time++) {
        legacy_caller();
    }
    REQUIRE_COUNT(new_reports(), "moat: ", 0);
    shared_bug();
    REQUIRE_HAS(new_reports(), "already free\n  at shared_bug");
}

MOAT_SCENARIO(the_callback_sees_only_what_is_not_suppressed) {
    const struct {
        const char *patterns;
        size_t seen;
    } cases[] = {{"function:legacy_caller", 0},      {"function:legacy", 1},
                 {"module:report_suppres?ion", 0},   {"module:report", 1},
                 {"module:*/report_suppression", 0}, {"module:legacy_caller", 1},
                 {"function:report_suppression", 1}, {"none", 1}};
    watch_violations();
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        set_formatted("suppress=%s", cases[index].patterns);
        legacy_caller();
        REQUIRE_EQUAL(take_violations().count, cases[index].seen);
    }
}

MOAT_SCENARIO(it_neither_aborts_nor_changes_the_exit_status) {
    set_options("suppress=function:legacy_*,error_exitcode=9");
    REQUIRE_EQUAL(run_in_child(legacy_caller), 0);
    set_options("on_error=abort");
    REQUIRE_EQUAL(run_in_child(legacy_caller), 0);
    expect_report("moat: double-free aborted");
    REQUIRE_EQUAL(run_in_child(shared_bug), 128 + SIGABRT);
}

static void legacy_overflow(void) {
    unsigned char *block = filled_block(10, 0);
    block[10] = 0;
    opaque_pointer(freed(block));
}

MOAT_SCENARIO(what_contain_would_abort_is_still_reported) {
    set_options("suppress=module:*");
    expect_report("moat: corruption aborted");
    REQUIRE_EQUAL(run_in_child(legacy_overflow), 128 + SIGABRT);
    set_options("on_error=continue");
    REQUIRE_EQUAL(run_in_child(legacy_overflow), 0);
}
