// What each request does. cli/tests/ctl reads the statistics and the snapshots.
#include <sys/resource.h>

#include "control_client.h"
#include "report/capture.h"

MOAT_SCENARIO(options_come_back_as_they_were_typed) {
    start_control();
    REQUIRE_EQUAL(ask(SET, "poison=640,trace=sampled,report=file:/a\\,\"b,suppress=function:x*"),
                  DONE);
    REQUIRE_EQUAL(ask(GET, ""), DONE);
    REQUIRE_HAS(reply_body(), "[\"poison\",\"640\"]");
    REQUIRE_HAS(reply_body(), "[\"trace\",\"sampled\"]");
    REQUIRE_HAS(reply_body(), "[\"report\",\"file:/a\\\\,\\\"b\"]");
    REQUIRE_HAS(reply_body(), "[\"suppress\",\"function:x*\"]");
}

MOAT_SCENARIO(a_bad_option_changes_nothing_and_only_the_client_hears_of_it) {
    start_control();
    REQUIRE_EQUAL(ask(SET, "poison=640,canery=off,trim=never"), REJECTED);
    REQUIRE_HAS(reply_body(), "did you mean 'canary'");
    REQUIRE_COUNT(reply_body(), "\n", 2);
    REQUIRE_EQUAL(ask(GET, ""), DONE);
    REQUIRE_COUNT(reply_body(), "640", 0);
}

MOAT_SCENARIO(a_descriptor_for_reports_is_one_of_the_programs) {
    start_control();
    int file = empty_file();
    char option[32];
    snprintf(option, sizeof option, "report=fd:%d", file);
    REQUIRE_EQUAL(ask(SET, option), DONE);
    free(freed(malloc(10)));
    REQUIRE_HAS(text_of(file), "moat: double-free blocked");
}

static moat_action never_called(const moat_violation *violation, void *context) {
    (void)context;
    fail_at(__FILE__, __LINE__, violation->kind);
}

MOAT_SCENARIO(a_test_report_is_marked_and_is_no_violation) {
    start_control();
    capture_reports();
    set_options("on_error=abort,error_exitcode=9");
    moat_on_violation(never_called, NULL);
    REQUIRE_EQUAL(ask(TEST_REPORT, ""), DONE);
    REQUIRE_HAS(new_reports(), "moat: test continued: this is only a test");
    set_options("report_format=json");
    REQUIRE_EQUAL(ask(TEST_REPORT, ""), DONE);
    const char *report = new_reports();
    REQUIRE_HAS(report, "\"kind\":\"test\"");
    REQUIRE_HAS(report, "\"test\":true");
    REQUIRE_EQUAL(ask(STATISTICS, ""), DONE);
    REQUIRE_COUNT(reply_body(), "\"count\":0", 24);
}

MOAT_SCENARIO(verify_counts_and_reports_damage) {
    start_control();
    capture_reports();
    set_options("on_error=continue,sample=off");
    REQUIRE(ask(VERIFY, "") == DONE && strcmp(reply_body(), "0") == 0);
    unsigned char *block = opaque_pointer(filled_block(20, 1));
    block[20] ^= 1;
    REQUIRE(ask(VERIFY, "") == DONE && strcmp(reply_body(), "1") == 0);
    REQUIRE_HAS(new_reports(), "moat: corruption continued");
    block[20] ^= 1;
}

static void require_no_violations(void) {
    find_socket();
    REQUIRE_EQUAL(ask(STATISTICS, ""), DONE);
    REQUIRE_COUNT(reply_body(), "\"count\":0", 24);
}

MOAT_SCENARIO(violations_count_with_their_repeats_and_a_child_starts_with_none) {
    start_control();
    set_options("report=none");
    for (int repeat = 0; repeat < 5; repeat++) {
        free(freed(malloc(10)));
    }
    REQUIRE_EQUAL(ask(STATISTICS, ""), DONE);
    REQUIRE_HAS(reply_body(), "{\"kind\":\"double-free\",\"action\":\"blocked\",\"count\":5}");
    REQUIRE_EQUAL(run_in_child(require_no_violations), 0);
}

MOAT_SCENARIO(a_limit_on_file_size_fails_the_request_and_not_the_program) {
    start_control();
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){64, before.rlim_max}) == 0);
    int outcomes[] = {ask(GET, ""), ask(STATISTICS, ""), ask(SNAPSHOT, "\2")};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &before) == 0);
    REQUIRE(outcomes[0] == FAILED && outcomes[1] == FAILED && outcomes[2] == FAILED);
    REQUIRE_HAS(reply_body(), "ulimit -f");
    require_an_answer();
}

static bool is_over;

static void *make_and_destroy_heaps(void *unused) {
    for (size_t round = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); round++) {
        moat_heap *heap = moat_heap_create("passing", NULL);
        REQUIRE(moat_heap_alloc(heap, KINDS_OF_SIZE[round % COUNT_OF(KINDS_OF_SIZE)], 0) != NULL);
        REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    }
    return unused;
}

MOAT_SCENARIO(every_request_works_while_threads_allocate_and_fork) {
    start_control();
    start_busy_threads();
    pthread_t thread = start_thread(make_and_destroy_heaps, NULL);
    for (int round = 0; round < 10; round++) {
        int pending = connect_to_control();
        send_bytes(pending, "MOAT\1\3\0\0", 8);
        REQUIRE_EQUAL(run_in_child(require_no_violations), 0);
        int outcome = take_reply(pending);
        REQUIRE(outcome == DONE || outcome == LATE);
        REQUIRE_EQUAL(ask(SET, round % 2 == 0 ? "trace=sampled" : "trace=off"), DONE);
        REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), DONE);
        REQUIRE(memcmp(reply_body(), "\x89MOAT\r\n", 7) == 0);
        REQUIRE_EQUAL(ask(TRIM, ""), DONE);
        REQUIRE(ask(VERIFY, "") == DONE && strcmp(reply_body(), "0") == 0);
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    join_thread(thread);
    stop_busy_threads();
}
