// Caches and discardable blocks beside the guard, canaries, scans and private heaps.
#include <malloc.h>

#include "cache_support.h"
#include "inspect/hiding.h"
#include "support/violations.h"

static moat_cache *cache;
static moat_discardable *block;

MOAT_SCENARIO(the_guard_knows_the_bounds_and_the_end_of_contents) {
    watch_violations();
    FOR_EACH_KIND_OF_SIZE() {
        block = idle_block(size, 0);
        char *contents = moat_discardable_pin(block, NULL, NULL);
        REQUIRE_EQUAL(moat_room(contents), size);
        memset(contents, 0, opaque_size(size + 1));
        REQUIRE_VIOLATION("overflow", "memset", "write", MOAT_BLOCKED);
        REQUIRE(moat_discardable_unpin(block) == 0 && moat_discardable_drop(block) == 0);
        memset(contents, 0, opaque_size(1));
        REQUIRE_VIOLATION("use-after-free", "memset", "write", MOAT_BLOCKED);
    }
}

static moat_action use_the_block(const moat_violation *violation, void *seen) {
    *(const void **)seen = violation->block;
    REQUIRE(!is_kept(block, MIB));
    return MOAT_CONTINUED;
}

MOAT_SCENARIO(a_broken_canary_is_reported_at_the_drop_under_no_lock) {
    make_locks_block();
    const void *seen = NULL;
    watch_violations();
    moat_on_violation(use_the_block, (void *)&seen);
    block = idle_block(MIB, 0);
    char *contents = moat_discardable_pin(block, NULL, NULL);
    contents[opaque_size(MIB)] ^= 1;
    REQUIRE(moat_discardable_unpin(block) == 0 && seen == NULL);
    moat_expiry_shed();
    REQUIRE(seen == contents);
}

static long count_leaks(void) {
    scrub();
    return moat_leaks_walk(NULL, NULL, NULL, NULL);
}

// The first word of a page is the one that makes way for a mark.
static int build_with_pointers(void *contents, size_t size, void *unused) {
    (void)unused;
    memset(contents, 0, size);
    for (size_t offset = 0; offset < size; offset += 2048) {
        hidden_store((char *)contents + offset, hidden_block(40), 0);
    }
    return 0;
}

static __attribute__((noinline)) void fill_block(void) {
    block = moat_discardable_create(256 * KIB, 0);
    REQUIRE(moat_discardable_pin(block, build_with_pointers, NULL) != NULL);
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
}

MOAT_SCENARIO(pointers_in_an_unpinned_block_are_seen_until_it_is_dropped) {
    fill_block();
    REQUIRE_EQUAL(count_leaks(), 0);
    moat_expiry_shed();
    REQUIRE_EQUAL(count_leaks(), 128);
}

enum { TARGET_SIZE = 1000 };

static int build_with_dangling_pointer(void *contents, size_t size, void *target) {
    memset(contents, 0, size);
    hidden_store(contents, *(hidden *)target, 0);
    hidden_free(*(hidden *)target);
    return 0;
}

// A trim sweeps. This fills every gap, so that it does not matter which is taken first.
static __attribute__((noinline)) bool is_reused(hidden target) {
    malloc_trim(0);
    for (size_t count = 0; count < 2000; count++) {
        hidden other = hidden_block(TARGET_SIZE);
        if (target - other < TARGET_SIZE || other - target < TARGET_SIZE) {
            return true;
        }
    }
    return false;
}

// Live neighbours keep the target's place as it is.
static __attribute__((noinline)) hidden dangle_from_an_idle_block(void) {
    block = moat_discardable_create(MIB, 0);
    hidden row[] = {hidden_block(TARGET_SIZE), hidden_block(TARGET_SIZE),
                    hidden_block(TARGET_SIZE)};
    REQUIRE(moat_discardable_pin(block, build_with_dangling_pointer, &row[1]) != NULL);
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
    return row[1];
}

MOAT_SCENARIO(a_sweep_sees_the_word_that_made_way_for_a_mark) {
    set_options("quarantine=sweep,random=off");
    scrub(); // in its first call, the loader saves registers below what it clears
    hidden target = dangle_from_an_idle_block();
    scrub();
    REQUIRE(!is_reused(target));
    REQUIRE_EQUAL(moat_discardable_drop(block), 0);
    scrub();
    REQUIRE(is_reused(target));
}

static __attribute__((noinline)) void fill_cache(void) {
    cache = new_cache((moat_cache_options){300 * CHARGE(8), .idle_ms = 100000});
    for (size_t key = 0; key < 1000; key++) {
        REQUIRE_EQUAL(put_number(cache, key, key, 8), 0);
    }
}

MOAT_SCENARIO(a_cache_neither_leaks_nor_seems_to) {
    fill_cache();
    REQUIRE_EQUAL(count_leaks(), 0);
    REQUIRE(has_key(cache, 999) && moat_cache_destroy(cache) == 0);
    cache = NULL;
    REQUIRE_EQUAL(count_leaks(), 0);
}

MOAT_SCENARIO(the_threads_private_heap_gets_none_of_the_records) {
    moat_heap *heap = moat_heap_create("request", NULL);
    moat_heap_use(heap);
    cache = new_cache((moat_cache_options){.budget = MIB});
    for (size_t key = 0; key < 1000; key++) {
        REQUIRE_EQUAL(moat_cache_put(cache, &key, sizeof key, NULL, 0, NULL), 0);
    }
    block = idle_block(MIB, 77);
    REQUIRE(moat_heap_use(NULL) == heap && moat_heap_destroy(heap) == 0);
    for (size_t key = 0; key < 1000; key++) {
        REQUIRE(has_key(cache, key));
    }
    REQUIRE(is_kept(block, MIB) && moat_cache_destroy(cache) == 0);
}

MOAT_SCENARIO(no_preset_raises_a_false_alarm) {
    static const char *const settings[] = {"preset=fast", "preset=debug", "preset=strict",
                                           "sample=1,zero=both"};
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        set_options(settings[index]);
        fill_cache();
        for (size_t round = 0; round < SAMPLE_SIZE_COUNT; round++) {
            block = idle_block(sample_sizes[round], 0);
            REQUIRE(is_kept(block, sample_sizes[round]) && moat_verify() == 0);
            REQUIRE_EQUAL(moat_discardable_destroy(block), 0);
        }
        moat_expiry_shed();
        REQUIRE_EQUAL(moat_cache_destroy(cache), 0);
    }
}
