// What a process pays for: the heap it uses, never address space that is merely reserved.
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/support.h"

ENTRY_POINT(compare_with_glibc) {
    free(patterned_block(100));
    const char *figure = getenv("MAPPED_WITH_MOAT");
    REQUIRE(figure != NULL);
    size_t with_moat = strtoul(figure, NULL, 10);
    REQUIRE_BETWEEN(with_moat, 1, mapped_bytes() + 2 * MIB - 1);
}

MOAT_SCENARIO(under_2_mib_are_mapped_at_start) {
    free(patterned_block(100));
    char mapped[32];
    snprintf(mapped, sizeof mapped, "%zu", mapped_bytes());
    require_expected_allocator();
    REQUIRE(setenv("MAPPED_WITH_MOAT", mapped, 1) == 0);
    REQUIRE(setenv("EXPECTED_ALLOCATOR", "glibc", 1) == 0 && unsetenv("LD_PRELOAD") == 0);
    restart_at("compare_with_glibc");
}

static bool may_lock(size_t size) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
    struct rlimit limit;
    REQUIRE(syscall(SYS_capget, &header, capabilities) == 0);
    REQUIRE(getrlimit(RLIMIT_MEMLOCK, &limit) == 0);
    return limit.rlim_cur >= size || (capabilities[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

SCENARIO(mlockall_locks_little_more_than_the_heap_in_use__needs_root) {
    if (!may_lock(64 * MIB)) {
        skip_because("needs root, or a locked-memory limit of 64 MiB");
    }
    free(patterned_block(100));
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    REQUIRE_AT_MOST(locked_bytes(), 8 * MIB);
    struct batch batch = allocate_batch(16 * MIB, 1000);
    REQUIRE_BETWEEN(locked_bytes(), 16 * MIB, 32 * MIB);
    REQUIRE_AT_MOST(resident_bytes(), 32 * MIB);
    free_batch(batch);
    churn(1, 5000); // calloc must still give zeros, though locked pages cannot be discarded
}

// The most that a core file can take from a mapping. Where a real one goes is a machine-wide
// setting, so none is written.
static size_t dumped_bytes(const struct mapping *mapping) {
    return mapping->anonymous && !has_flag(mapping, "dd") ? mapping->end - mapping->start : 0;
}

SCENARIO(a_core_dump_holds_the_heap_and_little_more) {
    free(patterned_block(100));
    REQUIRE_AT_MOST(sum_over_mappings(dumped_bytes), 4 * MIB);
    struct batch batch = allocate_batch(32 * MIB, 1000);
    REQUIRE_BETWEEN(sum_over_mappings(dumped_bytes), 32 * MIB, 52 * MIB);
    free_batch(batch);
}

SCENARIO(an_untouched_4_gib_calloc_is_not_resident) {
    free(patterned_block(8 * MIB)); // dirty memory that the block might be laid over
    size_t before = resident_bytes();
    for (size_t round = 0; round < 2; round++) {
        char *block = calloc(4, GIB);
        REQUIRE(block != NULL);
        REQUIRE_AT_MOST(resident_bytes(), before + 8 * MIB);
        REQUIRE(holds_only(block, 16 * MIB, 0) && holds_only(block + 4 * GIB - MIB, MIB, 0));
        block[0] = block[4 * GIB - 1] = 1;
        free(block);
    }
}
