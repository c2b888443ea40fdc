// How far a runaway write gets before it meets an inaccessible page.
#include <signal.h>
#include <stdlib.h>

#include "support/kernel.h"
#include "support/probes.h"

// The mean over a sample of blocks. It is in Moat's pages, which the test kernel may have made
// larger than the real ones.
static size_t mean_run(struct batch batch, size_t size) {
    size_t scale = kernel_page_size() / page_size();
    size_t pages = 0;
    size_t samples = 0;
    for (size_t index = 0; index < batch.count; index += batch.count / 100 + 1) {
        pages += readable_pages_from((char *)batch.blocks[index] + size, 2000 * scale);
        samples++;
    }
    REQUIRE(samples != 0);
    return pages / scale / samples;
}

static size_t mean_run_with(const char *options, size_t total, size_t size) {
    set_options(options);
    return mean_run(allocate_batch(total, size), size);
}

MOAT_SCENARIO(a_guard_is_near_a_small_block) {
    REQUIRE_AT_MOST(mean_run_with("huge_pages=off", 40 * MIB, 200), 90);
}

MOAT_SCENARIO(a_guard_follows_each_large_block) {
    REQUIRE_AT_MOST(mean_run_with("", 100 * MIB, 6 * MIB), 17);
    REQUIRE_AT_MOST(mean_run_with("", 100 * MIB, 33 * MIB), 17);
}

MOAT_SCENARIO(a_gap_follows_each_huge_page) {
    REQUIRE_AT_MOST(mean_run_with("huge_pages=on", 40 * MIB, 200),
                    3 * MIB / 2 / kernel_page_size());
}

MOAT_SCENARIO(without_guards_a_write_runs_on_for_megabytes) {
    size_t pages = mean_run_with("guard_pages=off,huge_pages=off", 40 * MIB, 200);
    REQUIRE_AT_LEAST(pages * kernel_page_size(), 4 * MIB);
}

MOAT_SCENARIO(a_page_count_brings_them_closer) {
    REQUIRE_AT_MOST(mean_run_with("guard_pages=32", 10 * MIB, 200), 32);
    REQUIRE_AT_MOST(mean_run_with("guard_pages=1", 2 * MIB, 500), 1);
}

MOAT_SCENARIO(guards_survive_reuse_at_other_sizes) {
    set_options("huge_pages=off,trim=off");
    free_batch(allocate_batch(40 * MIB, 3 * MIB));
    free_batch(allocate_batch(40 * MIB, 5000));
    REQUIRE_AT_MOST(mean_run(allocate_batch(30 * MIB, 200), 200), 90);
}

static void write_for_ever(void) {
    for (volatile char *byte = opaque_pointer(malloc(100));; byte++) {
        *byte = 'A';
    }
}

MOAT_SCENARIO(a_runaway_write_faults) {
    expect_report("moat: overflow aborted");
    REQUIRE_EQUAL(run_in_child(write_for_ever), 128 + SIGSEGV);
}

MOAT_SCENARIO(guards_stay_far_below_the_limit_on_mappings) {
    for (int time = 0; time < 20000; time++) {
        REQUIRE(malloc(400 * KIB) != NULL);
    }
    REQUIRE_AT_MOST(mapping_count(), 6000);
}
