#include <alloca.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>

#include "capture.h"

DOUBLE_FREE(first_bug)
DOUBLE_FREE(second_bug)

static size_t calls;
static moat_violation latest;
static jmp_buf way_back;

static moat_action choose(const moat_violation *violation, void *action) {
    calls++;
    latest = *violation;
    free(opaque_pointer(malloc(MIB))); // takes the heap's locks
    errno = ERANGE;
    return (moat_action)(uintptr_t)action;
}

MOAT_SCENARIO(it_is_called_each_time_with_the_id_and_the_count) {
    capture_reports();
    moat_on_violation(choose, (void *)MOAT_BLOCKED);
    errno = EDOM;
    first_bug();
    first_bug();
    REQUIRE(errno == EDOM && calls == 2 && latest.count == 2);
    char id[40];
    snprintf(id, sizeof id, "bug %016lx,", latest.id);
    REQUIRE_HAS(new_reports(), id);
    moat_on_violation(NULL, NULL);
    first_bug();
    REQUIRE_EQUAL(calls, 2);
}

static void overflow_and_free(void) {
    unsigned char *block = filled_block(10, 0);
    block[10] = 0;
    free(opaque_pointer(block));
}

MOAT_SCENARIO(it_chooses_the_action) {
    moat_on_violation(choose, (void *)MOAT_ABORTED);
    expect_report("moat: double-free aborted");
    REQUIRE_EQUAL(run_in_child(first_bug), 128 + SIGABRT);
    moat_on_violation(choose, (void *)MOAT_BLOCKED);
    expect_report("moat: corruption continued");
    REQUIRE_EQUAL(run_in_child(overflow_and_free), 0);
    moat_on_violation(choose, (void *)77);
    expect_report("moat: corruption aborted");
    REQUIRE_EQUAL(run_in_child(overflow_and_free), 128 + SIGABRT);
}

static moat_action violate(const moat_violation *violation, void *unused) {
    (void)unused;
    calls++;
    second_bug();
    second_bug();
    return violation->action;
}

MOAT_SCENARIO(a_violation_inside_it_is_reported_and_does_not_call_it) {
    capture_reports();
    moat_on_violation(violate, NULL);
    first_bug();
    REQUIRE_EQUAL(calls, 1);
    REQUIRE_COUNT(new_reports(), "moat: double-free", 2);
    first_bug();
    REQUIRE_EQUAL(calls, 2);
}

static moat_action jump(const moat_violation *violation, void *unused) {
    (void)violation;
    (void)unused;
    calls++;
    longjmp(way_back, 1);
}

__attribute__((noinline)) static void violate_below(size_t bytes) {
    memset(alloca(bytes), 0, bytes);
    if (setjmp(way_back) == 0) {
        first_bug();
    }
}

MOAT_SCENARIO(it_may_leave_by_longjmp) {
    moat_on_violation(jump, NULL);
    for (size_t time = 0; time < 20; time++) {
        violate_below(16 + time % 10 * 2 * KIB);
    }
    REQUIRE_EQUAL(calls, 20);
    capture_reports();
    moat_on_violation(NULL, NULL);
    first_bug();
    REQUIRE_HAS(new_reports(), "[21 times]");
}

static moat_action crash(const moat_violation *violation, void *unused) {
    (void)unused;
    calls++;
    *(volatile char *)opaque_pointer(NULL) = 0;
    return violation->action;
}

static void try_first_bug(void *unused) {
    (void)unused;
    first_bug();
}

MOAT_SCENARIO(it_may_fault_inside_moat_try) {
    capture_reports();
    moat_on_violation(crash, NULL);
    for (size_t time = 1; time <= 10; time++) {
        REQUIRE_EQUAL(moat_try(try_first_bug, NULL), SIGSEGV);
        REQUIRE_EQUAL(calls, time);
    }
    const char *reports = new_reports();
    REQUIRE_HAS(reports, "moat: null-pointer aborted");
    REQUIRE_HAS(reports, "\n  moat_try returns");
}
