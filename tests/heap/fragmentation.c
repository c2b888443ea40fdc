// Heaps that have grown sparse: where new blocks go, and what goes back to the system.
#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/probes.h"

enum { SIZE = 1000, UNIT = 64 * 1024 };

static size_t growth_since(size_t before) {
    size_t now = resident_bytes();
    return now > before ? now - before : 0;
}

static void free_one_in(struct batch batch, size_t period) {
    for (size_t index = 0; index < batch.count; index += period) {
        free(batch.blocks[index]);
        batch.blocks[index] = NULL;
    }
}

static bool shares_a_unit(struct batch batch, const void *block) {
    for (size_t index = 0; index < batch.count; index++) {
        if ((uintptr_t)batch.blocks[index] / UNIT == (uintptr_t)block / UNIT) {
            return true;
        }
    }
    return false;
}

MOAT_SCENARIO(the_fullest_slabs_are_filled_first) {
    struct batch sparse = allocate_batch(2 * MIB, SIZE);
    struct batch dense = allocate_batch(2 * MIB, SIZE);
    thin_out_batch(sparse, 10); // these slabs have waited longest
    free_one_in(dense, 5);
    malloc_trim(0);
    size_t count = dense.count / 6;
    size_t among_dense = 0;
    for (size_t index = 0; index < count; index++) {
        among_dense += shares_a_unit(dense, filled_block(SIZE, 1));
    }
    REQUIRE_AT_LEAST(among_dense, count * 9 / 10);
}

// Two pages in three fall free, and no slab does.
static size_t growth_after_a_change_of_size(void) {
    size_t before = resident_bytes();
    thin_out_batch(allocate_batch(120 * MIB, SIZE), 16);
    allocate_batch(60 * MIB, 3 * SIZE);
    return growth_since(before);
}

MOAT_SCENARIO(free_pages_inside_slabs_pay_for_blocks_of_another_size) {
    REQUIRE_AT_MOST(growth_after_a_change_of_size(), 120 * MIB);
}

MOAT_SCENARIO(with_trim_off_they_stay) {
    set_options("trim=off");
    REQUIRE_AT_LEAST(growth_after_a_change_of_size(), 180 * MIB);
}

MOAT_SCENARIO(a_private_heap_gives_back_free_pages_inside_its_slabs) {
    size_t before = resident_bytes();
    moat_heap_use(moat_heap_create("sparse", NULL));
    thin_out_batch(allocate_batch(200 * MIB, SIZE), 60);
    REQUIRE_AT_MOST(growth_since(before), 50 * MIB);
}

MOAT_SCENARIO(a_reserve_that_was_earned_goes_when_the_heap_collapses) {
    size_t before = resident_bytes();
    for (size_t round = 0; round < 4; round++) {
        free_batch(allocate_batch(24 * MIB, SIZE));
    }
    REQUIRE_AT_LEAST(growth_since(before), 20 * MIB);
    free_batch(allocate_batch(300 * MIB, SIZE));
    REQUIRE_AT_MOST(growth_since(before), 10 * MIB);
}

MOAT_SCENARIO(malloc_trim_also_gives_back_the_records_of_a_large_heap) {
    free(filled_block(1, 1));
    size_t before = resident_bytes();
    struct batch batches[40];
    for (size_t index = 0, size = 100; index < COUNT_OF(batches); index++, size += size / 4) {
        batches[index] = allocate_batch(20 * MIB, size);
    }
    for (size_t index = 0; index < COUNT_OF(batches); index++) {
        free_batch(batches[index]);
    }
    malloc_trim(0);
    REQUIRE_AT_MOST(growth_since(before), MIB);
}

MOAT_SCENARIO(a_heap_that_comes_and_goes_uses_the_same_addresses_again) {
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t highest = 0;
    for (size_t round = 0; round < 12; round++) {
        struct batch batch = allocate_batch(64 * MIB, SIZE);
        for (size_t index = 0; index < batch.count; index++) {
            uintptr_t address = (uintptr_t)batch.blocks[index];
            lowest = address < lowest ? address : lowest;
            highest = address > highest ? address : highest;
        }
        free_batch(batch);
        malloc_trim(0);
    }
    REQUIRE_AT_MOST(highest - lowest, 400 * MIB);
}

// Blocks that straddle pages, in slabs that are trimmed and filled again and again.
MOAT_SCENARIO(trimming_never_touches_a_live_block) {
    enum { COUNT = 4000, ROUNDS = 30 };
    static void *blocks[COUNT];
    static size_t sizes[COUNT];
    uint64_t random = 1;
    set_options("trim=eager");
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t survivors = 2 + next_random(&random) % 30;
        for (size_t index = 0; index < COUNT; index++) {
            if (blocks[index] == NULL) {
                sizes[index] = 40 + (size_t)177 * (1 << next_random(&random) % 8);
                blocks[index] = patterned_block(sizes[index]);
            }
        }
        for (size_t index = 0; index < COUNT; index++) {
            REQUIRE(holds_pattern(blocks[index], sizes[index]));
            if (next_random(&random) % survivors != 0) {
                free(blocks[index]);
                blocks[index] = NULL;
            }
        }
        if (round % 2 == 0) {
            malloc_trim(0);
        }
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

static size_t count_in_huge_pages(struct batch batch) {
    int frames = open("/proc/self/pagemap", O_RDONLY);
    int flags = open("/proc/kpageflags", O_RDONLY);
    size_t count = 0;
    for (size_t index = 0; index < batch.count && flags >= 0; index++) {
        uint64_t word = 0;
        off_t place = (off_t)((uintptr_t)batch.blocks[index] / page_size() * sizeof word);
        if (batch.blocks[index] != NULL) {
            REQUIRE(pread(frames, &word, sizeof word, place) == sizeof word);
            place = (off_t)((word & (((uint64_t)1 << 55) - 1)) * sizeof word);
            REQUIRE(pread(flags, &word, sizeof word, place) == sizeof word);
            count += word >> KPF_THP & 1;
        }
    }
    return count;
}

// A huge page that is only partly mapped counts as a few pages, and takes up all of them.
MOAT_SCENARIO(huge_pages_that_have_gone_sparse_are_split__needs_root) {
    set_options("huge_pages=on");
    struct batch batch = allocate_batch(64 * MIB, SIZE);
    if (count_in_huge_pages(batch) < batch.count / 2) {
        skip_because("it takes huge pages, and the right to read /proc/kpageflags");
    }
    thin_out_batch(batch, 500);
    malloc_trim(0);
    REQUIRE_AT_MOST(count_in_huge_pages(batch), batch.count / 500 / 4);
}
