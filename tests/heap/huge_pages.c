// Which memory is advised to have huge pages.
#include <unistd.h>

#include "support/kernel.h"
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
    start_with_faults_of(5000000);
    REQUIRE_EQUAL(huge_bytes_gained("", 60 * MIB, 100), 2 * MIB);
    kernel_set_clock_step(1);
    REQUIRE_BETWEEN(huge_bytes_gained("", 100 * MIB, 100), 20 * MIB, 70 * MIB);
}

MOAT_SCENARIO(they_follow_their_option) {
    start_with_faults_of(1);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=auto", MIB, 100), 0);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=off", 20 * MIB, 100), 0);
    REQUIRE_EQUAL(huge_bytes_gained("huge_pages=auto", 20 * MIB, MIB), 0);
    REQUIRE_AT_LEAST(huge_bytes_gained("huge_pages=auto", 20 * MIB, 100), 16 * MIB);
    REQUIRE_AT_LEAST(huge_bytes_gained("huge_pages=on", 40 * MIB, 4 * MIB), 30 * MIB);
}
