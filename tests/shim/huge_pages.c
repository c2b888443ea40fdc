// With transparent huge pages set to "always", a small or sparse heap stays small.
// That mode is machine-wide, so these tests work out what it could make resident: a whole huge page
// wherever a mapping has not opted out and one small page is present.
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/support.h"

// A huge page spans what one page of 8-byte table entries maps.
static size_t pages_per_huge_page(void) {
    return page_size() / 8;
}

static size_t absent_pages_if_any_is_present(uintptr_t start) {
    unsigned char present[pages_per_huge_page()];
    REQUIRE(mincore((void *)start, sizeof present * page_size(), present) == 0);
    size_t absent = 0;
    for (size_t index = 0; index < sizeof present; index++) {
        absent += (present[index] & 1) == 0;
    }
    return absent == sizeof present ? 0 : absent;
}

static size_t bytes_that_huge_pages_would_add(const struct mapping *mapping) {
    if (!mapping->anonymous || !has_flag(mapping, "wr") || has_flag(mapping, "nh")) {
        return 0;
    }
    size_t huge_page = pages_per_huge_page() * page_size();
    uintptr_t start = (mapping->start + huge_page - 1) / huge_page * huge_page;
    size_t added = 0;
    for (; start + huge_page <= mapping->end; start += huge_page) {
        added += absent_pages_if_any_is_present(start) * page_size();
    }
    return added;
}

static size_t resident_at_worst(void) {
    return resident_bytes() + sum_over_mappings(bytes_that_huge_pages_would_add);
}

SCENARIO(the_estimate_sees_a_sparse_mapping) {
    size_t size = 8 * pages_per_huge_page() * page_size();
    size_t before = resident_at_worst();
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(bytes != MAP_FAILED);
    for (size_t offset = 0; offset < size; offset += size / 8) {
        bytes[offset] = 1;
    }
    REQUIRE_AT_LEAST(resident_at_worst(), before + size / 2);
}

static size_t asks_for_huge_pages(const struct mapping *mapping) {
    return has_flag(mapping, "hg");
}

SCENARIO(a_small_heap_stays_small) {
    size_t before = resident_at_worst();
    for (size_t size = 8; size <= 16 * KIB; size += size / 4) {
        patterned_block(size);
    }
    REQUIRE_AT_MOST(resident_at_worst(), before + 256 * page_size());
    REQUIRE_EQUAL(sum_over_mappings(asks_for_huge_pages), 0);
}

MOAT_SCENARIO(large_blocks_that_are_barely_touched_stay_small) {
    const size_t sizes[] = {300 * KIB, MIB, 8 * MIB};
    const size_t total = 256 * MIB;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t before = resident_at_worst();
        for (size_t held = 0; held < total; held += sizes[index]) {
            char *block = malloc(sizes[index]);
            REQUIRE(block != NULL);
            block[0] = 1;
        }
        REQUIRE_AT_MOST(resident_at_worst(), before + total / 8);
    }
}

// khugepaged fills the holes again wherever it is allowed to.
MOAT_SCENARIO(a_heap_that_became_sparse_stays_small) {
    const size_t peak = 128 * MIB;
    size_t before = resident_at_worst();
    struct batch batch = allocate_batch(peak, 1000);
    thin_out_batch(batch, 2000);
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_at_worst(), before + peak / 4);
    free_batch(batch);
}
