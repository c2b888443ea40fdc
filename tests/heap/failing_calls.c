// Each mmap, munmap, mremap, madvise and mprotect of a fixed piece of work fails in turn.
#include <stdlib.h>
#include <unistd.h>

#include "model.h"
#include "support/kernel.h"
#include "support/support.h"

enum { ALL_SERVED = 10, SOME_REFUSED, NOTHING_FAILED };

static size_t calls_before_failure;
static size_t failures_in_a_row;
static struct model model = {.random = 7, .row_count = 24, .large_one_in = 4};

static void *work(void *unused) {
    model_run(&model, 150);
    // Blocks with a mapping each: made, grown in place, moved, shrunk and freed.
    unsigned char *block = NULL;
    static const size_t sizes[] = {200 * KIB, 2 * MIB, 3 * MIB, 40 * MIB, 5 * MIB};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        unsigned char *resized = realloc(block, sizes[index]);
        if (resized != NULL && block == NULL) {
            write_pattern(resized, 100 * KIB);
        }
        block = resized != NULL ? resized : block;
        REQUIRE(block == NULL || (moat_freeable(block) && holds_pattern(block, 100 * KIB)));
    }
    free(block);
    return unused;
}

static void work_on_a_private_heap(void) {
    struct model own = {.random = 9, .row_count = 8, .large_one_in = 8, .takes_handles = true};
    own.memory_may_run_out = true;
    own.heap = moat_heap_create("failing", "sample=3");
    if (own.heap != NULL) {
        model_run(&own, 40);
        moat_heap_protect(own.heap, MOAT_READ_ONLY);
        REQUIRE_EQUAL(moat_heap_destroy(own.heap), 0);
    }
}

static void work_with_failures(void) {
    model.memory_may_run_out = true;
    kernel_fail_after(calls_before_failure, failures_in_a_row);
    work(NULL);
    work_on_a_private_heap();
    size_t failed = kernel_failed_calls();

    kernel_fail_after(0, 0);
    REQUIRE_EQUAL(moat_verify(), 0);
    model.memory_may_run_out = false;
    model.large_one_in = 20;
    model_run(&model, 200);
    model_free_all(model.rows, model.row_count);
    REQUIRE_EQUAL(moat_verify(), 0);
    _exit(failed == 0 ? NOTHING_FAILED : ALL_SERVED + (model.refusals != 0));
}

// Nothing has allocated yet, so each child starts the heap from nothing. Returns in how many of
// them a call was refused.
static size_t fail_each_call(size_t in_a_row) {
    failures_in_a_row = in_a_row;
    size_t refused = 0;
    for (int outcome = 0; outcome != NOTHING_FAILED; calls_before_failure++) {
        outcome = run_in_child(work_with_failures);
        REQUIRE_BETWEEN(outcome, ALL_SERVED, NOTHING_FAILED);
        refused += outcome == SOME_REFUSED;
    }
    REQUIRE_AT_LEAST(calls_before_failure, 60);
    return refused;
}

MOAT_SCENARIO(one_failure_is_got_round) {
    fail_each_call(1);
}

MOAT_SCENARIO(a_few_failures_leave_the_heap_sound) {
    fail_each_call(5);
}

MOAT_SCENARIO(lasting_failure_gives_enomem) {
    REQUIRE_AT_LEAST(fail_each_call(SIZE_MAX), 30);
}
