// Which blocks are sampled, and where they lie. tests/fault has what a stray access then does.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/kernel.h"
#include "support/probes.h"
#include "support/violations.h"

// For a size that is a multiple of 16, with sample_edge=end.
static bool is_sampled(const char *block, size_t size) {
    return (uintptr_t)(block + size) % kernel_page_size() == 0 && !is_readable(block + size);
}

MOAT_SCENARIO(the_chosen_edge_touches_a_guard) {
    FOR_EACH_KIND_OF_SIZE() {
        if (size < 32 * MIB) {
            set_options("sample=1,sample_edge=end");
            char *block = patterned_block(size);
            require_live_block(block, size);
            REQUIRE(!is_readable(block + (size + 15) / 16 * 16) && moat_room(block - 1) == 0);
            REQUIRE(!is_readable(freed(block)) && moat_room(block) == 0);

            set_options("sample_edge=start");
            block = patterned_block(size);
            require_live_block(block, size);
            REQUIRE(!is_readable(block - 1) && !is_readable(freed(block)));
        }
    }
    set_options("sample=off");
    char *block = malloc(64);
    REQUIRE(is_readable(block + 64) && is_readable(freed(block)));
}

MOAT_SCENARIO(either_edge_may_be_chosen) {
    set_options("sample=1");
    size_t ends = 0;
    for (size_t count = 0; count < 400; count++) {
        char *block = malloc(64);
        REQUIRE(!is_readable(block + 64) || !is_readable(block - 1));
        ends += is_sampled(block, 64);
    }
    REQUIRE_BETWEEN(ends, 230, 370);
}

MOAT_SCENARIO(the_bytes_that_alignment_leaves_have_a_canary) {
    watch_violations();
    set_options("sample=1,sample_edge=end");
    unsigned char *block = filled_block(10, 1);
    block[opaque_size(10)] = 0;
    REQUIRE_EQUAL(moat_verify(), 1);
    take_violations();
    free(block);
    REQUIRE_VIOLATION("corruption", "free", NULL, MOAT_ABORTED);
}

MOAT_SCENARIO(bad_frees_are_still_seen) {
    watch_violations();
    set_options("sample=1");
    char *block = malloc(100);
    free(opaque_pointer(block + 16));
    REQUIRE_VIOLATION("invalid-free", "free", NULL, MOAT_BLOCKED);
    free(freed(block));
    REQUIRE_EQUAL(REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED).block_size, 100);
}

static size_t sampled_among(size_t count) {
    size_t sampled = 0;
    for (size_t index = 0; index < count; index++) {
        char *block = malloc(64);
        sampled += is_sampled(block, 64);
        free(block);
    }
    return sampled;
}

MOAT_SCENARIO(one_block_in_n_is_sampled) {
    set_options("sample=10,sample_edge=end");
    REQUIRE_BETWEEN(sampled_among(10000), 850, 1150);
    set_options("sample=10000");
    REQUIRE_BETWEEN(sampled_among(2000000), 140, 260);
    set_options("sample=off");
    REQUIRE_EQUAL(sampled_among(100000), 0);
}

MOAT_SCENARIO(auto_follows_the_clock) {
    set_options("sample=auto,sample_edge=end");
    kernel_set_clock_step(1);
    REQUIRE_AT_MOST(sampled_among(200000), 1);
    kernel_set_clock_step(20000000);
    REQUIRE_AT_LEAST(sampled_among(200000), 5000);
}

MOAT_SCENARIO(auto_keeps_few_blocks_live) {
    set_options("sample=auto");
    kernel_set_clock_step(20000000);
    size_t before = resident_bytes();
    for (size_t count = 0; count < 100000; count++) {
        filled_block(16, 1);
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 6 * MIB);
}

MOAT_SCENARIO(freed_blocks_do_not_pile_up) {
    set_options("sample=1,sample_edge=end");
    REQUIRE_EQUAL(sampled_among(20000), 20000);
    size_t mapped = mapped_bytes();
    REQUIRE_EQUAL(sampled_among(20000), 20000);
    REQUIRE_AT_MOST(mapped_bytes(), mapped + 32 * MIB);
}

MOAT_SCENARIO(many_live_blocks_stay_below_the_limit_on_mappings) {
    bool has_markers = strcmp(getenv("TEST_KERNEL") ?: "", "no_guard_markers") != 0;
    if (!has_markers) {
        expect_report("moat: sample: too many blocks");
    }
    set_options("sample=1,sample_edge=end");
    size_t sampled = 0;
    for (size_t count = 0; count < 12000; count++) {
        sampled += is_sampled(malloc(64), 64);
    }
    REQUIRE_AT_LEAST(sampled, has_markers ? 12000 : 10000);
    REQUIRE_AT_MOST(mapping_count(), 25000);
}

MOAT_SCENARIO(every_call_works_on_sampled_blocks) {
    set_options("sample=1");
    churn(1, 5000);
    for (size_t alignment = 16; alignment <= MIB; alignment *= 4) {
        REQUIRE(is_aligned(memalign(alignment, 100), alignment));
    }
    void *empty = malloc(opaque_size(0));
    REQUIRE(moat_freeable(empty) && moat_room(empty) == 0);
    free(empty);
}

// The kernel puts guard markers in as far as the locked page, and then refuses.
MOAT_SCENARIO(a_block_freed_while_locked_leaves_no_guard_behind) {
    set_options("sample=1,sample_edge=end,random=off,trim=off");
    char *block = (char *)filled_block(8 * kernel_page_size(), 1);
    REQUIRE(mlock(block + 4 * kernel_page_size(), kernel_page_size()) == 0);
    char *stale = (char *)freed(block);
    set_options("sample=off");
    malloc_trim(0);
    REQUIRE(moat_room(stale) == SIZE_MAX || is_readable(stale));
    free_batch(allocate_batch(4 * MIB, 1000));
}

MOAT_SCENARIO(freed_blocks_leave_room_under_a_limit_on_addresses) {
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){256 * MIB, 256 * MIB}) == 0);
    set_options("sample=1,sample_edge=end");
    REQUIRE_EQUAL(sampled_among(5000), 5000);
    REQUIRE_AT_MOST(mapped_bytes(), 64 * MIB);
}

static size_t is_over_128_mib(const struct mapping *mapping) {
    return mapping->end - mapping->start > 128 * MIB;
}

// The kernel refuses to fork a process with one mapping that is larger than the machine's memory.
MOAT_SCENARIO(many_blocks_do_not_make_one_vast_mapping) {
    set_options("sample=1");
    for (size_t count = 0; count < 5000; count++) {
        filled_block(1, 1);
    }
    REQUIRE_EQUAL(sum_over_mappings(is_over_128_mib), 0);
}

MOAT_SCENARIO(a_block_that_cannot_be_opened_just_now_is_not_lost) {
    set_options("sample=1");
    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < 10; round++) {
        for (int count = 0; count < 20; count++) {
            free(patterned_block(100));
        }
        kernel_fail_after(0, 1000);
        malloc_trim(0);
        kernel_fail_after(0, 0);
    }
    malloc_trim(0);
    REQUIRE_AT_MOST(mallinfo2().uordblks, before + MIB);
}
