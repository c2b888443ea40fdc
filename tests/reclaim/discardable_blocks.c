// Pinning, building and dropping discardable blocks.
#include "cache_support.h"

// Too small to be offered to the kernel, so only Moat drops it.
enum { SMALL = 1000 };

MOAT_SCENARIO(a_block_is_built_once_and_again_after_a_drop) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        size_t builds = 0;
        moat_discardable *block = moat_discardable_create(size, 0);
        REQUIRE(!is_kept(block, size));
        void *contents = moat_discardable_pin(block, build_pattern, &builds);
        REQUIRE(contents != NULL && is_aligned(contents, 16) && holds_pattern(contents, size));
        REQUIRE(moat_discardable_pin(block, build_pattern, &builds) == contents && builds == 1);
        REQUIRE(moat_discardable_unpin(block) == 0 && holds_pattern(contents, size));
        REQUIRE(moat_discardable_unpin(block) == 0 && is_kept(block, size));

        REQUIRE_EQUAL(moat_discardable_drop(block), 0);
        REQUIRE(!is_kept(block, size) && !is_kept(block, size));
        contents = moat_discardable_pin(block, build_pattern, &builds);
        REQUIRE(builds == 2 && holds_pattern(contents, size));
        REQUIRE(moat_discardable_unpin(block) == 0 && moat_discardable_destroy(block) == 0);
        require_freed(contents);
    }
}

MOAT_SCENARIO(what_is_written_while_pinned_is_kept) {
    moat_discardable *block = idle_block(MIB, 0);
    for (unsigned char byte = 0; byte < 3; byte++) {
        memset(moat_discardable_pin(block, NULL, NULL), byte, MIB);
        REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
        REQUIRE(holds_only(moat_discardable_pin(block, NULL, NULL), MIB, byte));
        REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
    }
}

MOAT_SCENARIO(a_pinned_block_outlasts_everything) {
    stop_the_clock();
    moat_discardable *block = idle_block(MIB, 10);
    void *contents = moat_discardable_pin(block, NULL, NULL);
    pass_milliseconds(1000);
    REQUIRE(moat_expiry_tick() == -1);
    moat_expiry_shed();
    REQUIRE(moat_discardable_drop(block) == EBUSY && moat_discardable_destroy(block) == EBUSY);
    REQUIRE(holds_pattern(contents, MIB));
    REQUIRE(moat_discardable_unpin(block) == 0 && moat_expiry_tick() == 10);
}

MOAT_SCENARIO(idle_time_counts_from_the_last_unpin) {
    stop_the_clock();
    moat_discardable *slow = idle_block(SMALL, 5000);
    moat_discardable *quick = idle_block(SMALL, 100);
    moat_discardable *timeless = idle_block(SMALL, 0);
    pass_milliseconds(99);
    REQUIRE(moat_expiry_tick() == 1 && is_kept(quick, SMALL) && moat_expiry_tick() == 100);
    pass_milliseconds(100);
    REQUIRE(moat_expiry_tick() == 4801 && !is_kept(quick, SMALL));
    pass_milliseconds(4801);
    REQUIRE(moat_expiry_tick() == -1 && !is_kept(slow, SMALL) && is_kept(timeless, SMALL));
    moat_expiry_shed();
    REQUIRE(!is_kept(timeless, SMALL));
}

MOAT_SCENARIO(idle_times_are_rounded_up_to_two_digits) {
    static const struct {
        uint64_t asked;
        int given;
    } times[] = {{1, 1},       {99, 99},         {101, 110},
                 {1500, 1500}, {59001, 60000},   {(uint64_t)1 << 40, INT32_MAX},
                 {0, -1},      {UINT64_MAX, -1}, {UINT64_MAX / 1000000, -1}};
    stop_the_clock();
    for (size_t index = 0; index < COUNT_OF(times); index++) {
        moat_discardable *block = idle_block(SMALL, times[index].asked);
        REQUIRE(moat_expiry_tick() == times[index].given);
        REQUIRE_EQUAL(moat_discardable_destroy(block), 0);
    }
}

MOAT_SCENARIO(a_tick_drops_all_that_are_due_and_no_others) {
    moat_discardable *blocks[500];
    stop_the_clock();
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        pass_milliseconds(1);
        blocks[index] = idle_block(SMALL, 200);
    }
    REQUIRE(moat_expiry_tick() == 1);
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        REQUIRE(is_kept(blocks[index], SMALL) == (index >= 300));
    }
}

static int fail_half_way(void *contents, size_t size, void *place) {
    *(void **)place = memset(contents, 1, size / 2);
    return EIO;
}

MOAT_SCENARIO(a_failed_build_leaves_nothing) {
    void *attempt = NULL;
    moat_discardable *block = moat_discardable_create(MIB, 0);
    REQUIRE(moat_discardable_pin(block, fail_half_way, &attempt) == NULL && errno == EIO);
    require_freed(attempt);
    REQUIRE(moat_discardable_unpin(block) == EINVAL && !is_kept(block, MIB));
    REQUIRE(holds_pattern(moat_discardable_pin(block, build_pattern, NULL), MIB));
}

static int build_from_another(void *contents, size_t size, void *own) {
    REQUIRE(moat_discardable_pin(own, NULL, NULL) == NULL && errno == EDEADLK);
    REQUIRE(moat_discardable_unpin(own) == EINVAL && moat_discardable_destroy(own) == EBUSY);
    moat_discardable *source = idle_block(size, 0);
    memcpy(contents, moat_discardable_pin(source, NULL, NULL), size);
    REQUIRE_EQUAL(moat_discardable_unpin(source), 0);
    moat_expiry_shed();
    return moat_discardable_destroy(source);
}

MOAT_SCENARIO(a_builder_may_use_other_blocks) {
    make_locks_block();
    moat_discardable *block = moat_discardable_create(MIB, 0);
    void *contents = moat_discardable_pin(block, build_from_another, block);
    REQUIRE(contents != NULL && holds_pattern(contents, MIB));
}

MOAT_SCENARIO(bad_arguments_are_refused) {
    REQUIRE(moat_discardable_create(0, 0) == NULL && errno == EINVAL);
    REQUIRE(moat_discardable_create(SIZE_MAX, 0) == NULL && errno == EINVAL);
    moat_discardable *vast = moat_discardable_create(PTRDIFF_MAX, 0);
    REQUIRE(moat_discardable_pin(vast, build_pattern, NULL) == NULL && errno == ENOMEM);

    moat_discardable *ended = idle_block(SMALL, 0);
    REQUIRE(moat_discardable_unpin(ended) == EINVAL && moat_discardable_destroy(ended) == 0);
    moat_discardable *bad[] = {NULL, ended, (moat_discardable *)&vast};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        REQUIRE(moat_discardable_pin(bad[index], build_pattern, NULL) == NULL && errno == EINVAL);
        REQUIRE_EQUAL(moat_discardable_unpin(bad[index]), EINVAL);
        REQUIRE_EQUAL(moat_discardable_drop(bad[index]), EINVAL);
        REQUIRE_EQUAL(moat_discardable_destroy(bad[index]), EINVAL);
    }
}
