// One bug is one report and a count.
#include <signal.h>

#include "capture.h"

DOUBLE_FREE(first_bug)
DOUBLE_FREE(second_bug)

static void commit_a_million(void) {
    for (int time = 0; time < 1000000; time++) {
        first_bug();
    }
    second_bug();
    REQUIRE_COUNT(new_reports(), "moat: ", 2);
    exit(0);
}

MOAT_SCENARIO(a_million_times_give_one_report_and_a_count_at_exit) {
    capture_reports();
    REQUIRE_EQUAL(run_in_child(commit_a_million), 0);
    const char *reports = new_reports();
    REQUIRE_HAS(reports, "moat: ");
    REQUIRE_HAS(reports, "already free [1000000 times]\n  at first_bug");
}

MOAT_SCENARIO(a_bug_is_reported_again_after_a_minute) {
    capture_reports();
    first_bug();
    REQUIRE_HAS(new_reports(), "moat: ");
    for (int minute = 0; minute < 2; minute++) {
        let_seconds_pass(59);
        first_bug();
        REQUIRE_COUNT(new_reports(), "moat: ", 0);
        let_seconds_pass(2);
        first_bug();
        REQUIRE_HAS(new_reports(), minute == 0 ? "[3 times]" : "[5 times]");
    }
}

static void repeat_until_abort(void) {
    first_bug();
    set_options("on_error=abort");
    first_bug();
}

MOAT_SCENARIO(an_abort_is_reported_however_soon_it_comes) {
    expect_report("moat: double-free blocked");
    expect_report("moat: double-free aborted");
    REQUIRE_EQUAL(run_in_child(repeat_until_abort), 128 + SIGABRT);
}

MOAT_SCENARIO(a_fork_child_starts_afresh) {
    capture_reports();
    first_bug();
    first_bug();
    new_reports();
    REQUIRE_EQUAL(run_in_child(first_bug), 0);
    const char *reports = new_reports();
    REQUIRE_HAS(reports, "moat: ");
    REQUIRE_COUNT(reports, "times]", 0);
}

static moat_action print_id(const moat_violation *violation, void *unused) {
    (void)unused;
    dprintf(STDOUT_FILENO, "%p %016lx\n", violation->caller, violation->id);
    return violation->action;
}

ENTRY_POINT(print_an_id) {
    set_options("report=none");
    moat_on_violation(print_id, NULL);
    first_bug();
}

static void run_again(void) {
    restart_at("print_an_id");
}

MOAT_SCENARIO(the_id_is_the_same_at_any_address) {
    int output = empty_file();
    REQUIRE(dup2(output, STDOUT_FILENO) >= 0);
    REQUIRE_EQUAL(run_in_child(run_again) | run_in_child(run_again), 0);
    char places[2][20];
    char ids[2][20];
    REQUIRE(sscanf(text_of(output), "%19s %19s %19s %19s", places[0], ids[0], places[1], ids[1]) ==
            4);
    if (strcmp(places[0], places[1]) == 0) {
        skip_because("this system does not place programs at random");
    }
    REQUIRE(strcmp(ids[0], ids[1]) == 0);
}

// getline gives realloc a pointer that is not in the heap.
#define READ_A_LINE(stream) \
    REQUIRE(getline(&(char *){opaque_pointer(&(char){0})}, &(size_t){1}, stream) < 0)

MOAT_SCENARIO(two_ways_into_one_call_in_libc_are_two_bugs) {
    FILE *stream = fmemopen("long\nlong\n", 10, "r");
    capture_reports();
    for (size_t time = 0; time < opaque_size(3); time++) {
        READ_A_LINE(stream);
        clearerr(stream);
        READ_A_LINE(stream);
        clearerr(stream);
    }
    REQUIRE_COUNT(new_reports(), "moat: invalid-free", 2);
}

#define TIMES_2(code) code code
#define TIMES_8(code) TIMES_2(TIMES_2(TIMES_2(code)))
#define TIMES_1024(code) TIMES_2(TIMES_8(TIMES_8(TIMES_8(code))))

static void overfill_the_table(void) {
    void *stale = freed(malloc(10));
    set_options("report=none");
    TIMES_1024(free(opaque_pointer(stale));)
    set_options("report=stderr");
    first_bug();
    second_bug();
    second_bug();
}

MOAT_SCENARIO(bugs_beyond_the_table_share_one_count) {
    int log = empty_file();
    REQUIRE(dup2(log, STDERR_FILENO) >= 0);
    REQUIRE_EQUAL(run_in_child(overfill_the_table), 0);
    REQUIRE_COUNT(text_of(log), "more than 1024 bugs", 2);
    REQUIRE_HAS(text_of(log), "count so far is 1\n");
    REQUIRE_HAS(text_of(log), "count so far is 3\n");
}
