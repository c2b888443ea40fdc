// A report blames the right block, and the right mistake.
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"
#include "support/violations.h"

MOAT_SCENARIO(a_pointer_from_a_freed_block_is_a_use_after_free) {
    watch_violations();
    free(*(void **)freed(malloc(64)));
    REQUIRE_VIOLATION("use-after-free", "free", NULL, MOAT_BLOCKED);
}

MOAT_SCENARIO(a_block_that_outlives_its_heap_is_not_called_a_double_free) {
    moat_heap *heap = moat_heap_create("gone", NULL);
    void *block = moat_heap_alloc(heap, 64, 0);
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    expect_report("moat: invalid-free blocked: free() was given");
    free(block);
}

static size_t reports_by_access[2];

static moat_action count_by_access(const moat_violation *violation, void *unused) {
    (void)unused;
    REQUIRE_EQUAL(violation->count, 1);
    reports_by_access[strcmp(violation->access, "write") == 0]++;
    return violation->action;
}

MOAT_SCENARIO(a_copy_that_leaves_both_blocks_is_two_bugs) {
    set_options("report=none");
    moat_on_violation(count_by_access, NULL);
    memcpy(filled_block(30, 0), filled_block(8, 1), opaque_size(50));
    REQUIRE(reports_by_access[0] == 1 && reports_by_access[1] == 1);
}

MOAT_SCENARIO(an_underflow_is_blamed_on_the_block_that_it_precedes) {
    watch_violations();
    set_options("random=off");
    filled_block(16, 0);
    unsigned char *block = filled_block(16, 0);
    memset(block - 8, 1, opaque_size(16));
    REQUIRE(REQUIRE_VIOLATION("overflow", "memset", "write", MOAT_BLOCKED).block == block);
}

MOAT_SCENARIO(a_freed_large_block_keeps_its_size) {
    watch_violations();
    unsigned char *stale = freed(malloc(MIB));
    memset(stale + MIB / 2, 1, opaque_size(1));
    moat_violation seen = REQUIRE_VIOLATION("use-after-free", "memset", "write", MOAT_BLOCKED);
    REQUIRE(seen.block == stale && seen.block_size == MIB);
}

MOAT_SCENARIO(with_trace_every_freed_block_keeps_its_size) {
    watch_violations();
    set_options("trace=on");
    FOR_EACH_KIND_OF_SIZE() {
        memset(freed(malloc(size)), 1, opaque_size(1));
        REQUIRE_EQUAL(
            REQUIRE_VIOLATION("use-after-free", "memset", "write", MOAT_BLOCKED).block_size, size);
    }
}

static void store(void *address) {
    *(volatile char *)address = 0;
}

MOAT_SCENARIO(a_slabs_guard_is_not_blamed_on_a_slot_that_was_never_used) {
    watch_violations();
    set_options("guard_pages=4,random=off");
    unsigned char *block = filled_block(24, 0);
    size_t pages = readable_pages_from(block, 100);
    REQUIRE(moat_try(store, block + pages * page_size()) != 0);
    REQUIRE(REQUIRE_VIOLATION("overflow", NULL, "write", MOAT_ABORTED).block == NULL);
}
