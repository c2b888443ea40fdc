// Which memory is advised to have huge pages.
#include <stdlib.h>
#include <unistd.h>

#include "support/kernel.h"
#include "support/memory_use.h"
#include "support/probes.h"

static size_t if_huge(const struct mapping *mapping) {
    return has_flag(mapping, "hg") ? mapping->end - mapping->start : 0;
}

static size_t huge_bytes_gained(const char *options, size_t total, size_t size) {
    set_options(options);
    size_t before = sum_over_mappings(if_huge);
    allocate_batch(total, size);
    return sum_over_mappings(if_huge) - before;
}

static void start_with_faults_of(long nanoseconds) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) {
        skip_because("this kernel has no transparent huge pages");
    }
    kernel_set_clock_step(nanoseconds);
}

MOAT_SCENARIO(a_slow_fault_puts_them_off_for_a_while) {
    start_with_faults_of(20000000);
    REQUIRE_EQUAL(huge_bytes_gained("", 60 * MIB, 100), 2 * MIB);
    kernel_set_clock_step(1);
    REQUIRE_BETWEEN(huge_bytes_gained("", 100 * MIB, 100), 20 * MIB, 70 * MIB);
}

// Each lasts one step of the clock, so the step is what a huge fault and a slab of small pages
// cost.
MOAT_SCENARIO(they_are_put_off_while_small_pages_cost_far_less) {
    start_with_faults_of(1000);
    REQUIRE_AT_LEAST(huge_bytes_gained("", 20 * MIB, 100), 14 * MIB);
    kernel_set_clock_step(1000000);
    REQUIRE_AT_MOST(huge_bytes_gained("", 12 * MIB, 100), 4 * MIB);
    REQUIRE_AT_LEAST(huge_bytes_gained("", 60 * MIB, 100), 30 * MIB); // those cost as much by now
}

static size_t huge_bytes(void) {
    return sum_over_mappings(if_huge);
}

MOAT_SCENARIO(a_long_block_has_them_inside_until_it_is_freed_or_resized) {
    start_with_faults_of(1);
    size_t before = huge_bytes();
    char *volatile block = malloc(10 * MIB);
    REQUIRE_BETWEEN(huge_bytes() - before, 6 * MIB, 8 * MIB);
    free(block);
    REQUIRE_EQUAL(huge_bytes(), before);
    block = malloc(10 * MIB);
    block = realloc(block, MIB);
    REQUIRE_EQUAL(huge_bytes(), before);
    free(block);
}

MOAT_SCENARIO(long_blocks_that_are_hardly_used_stay_small) {
    start_with_faults_of(1);
    size_t before = resident_bytes();
    for (int count = 0; count < 100; count++) {
        volatile char *block = malloc(8 * MIB);
        block[256 * KIB] = block[8 * MIB - 64 * KIB] = 1;
        volatile char *table = calloc(8, MIB);
        table[4 * MIB] = 1;
    }
    REQUIRE_AT_MOST(resident_bytes() - before, 6 * MIB);
}

MOAT_SCENARIO(only_a_few_blocks_have_them_inside) {
    start_with_faults_of(1);
    size_t before = huge_bytes();
    for (int count = 0; count < 100; count++) {
        void *volatile block = malloc(5 * MIB);
        REQUIRE(block != NULL);
    }
    REQUIRE_BETWEEN(huge_bytes() - before, 64 * MIB, 128 * MIB);
}

MOAT_SCENARIO(they_follow_their_option) {
    start_with_faults_of(1);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=auto", MIB, 100), 0);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=off", 20 * MIB, 100), 0);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=off", 20 * MIB, 10 * MIB), 0);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=auto", 20 * MIB, MIB), 0);
    REQUIRE_AT_LEAST(huge_bytes_gained("huge_pages=auto", 20 * MIB, 100), 16 * MIB);
    REQUIRE_AT_LEAST(huge_bytes_gained("huge_pages=on", 40 * MIB, 4 * MIB), 30 * MIB);
}
