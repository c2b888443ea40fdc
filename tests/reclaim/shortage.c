// What the heap and the caches do when a cgroup is near its limit, or tasks wait for memory.
#include <moat/cache.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "../heap/idle_pool.h"
#include "mock_system.h"

#define CGROUPS "/sys/fs/cgroup"

static void set_figure(const char *second_version, const char *first_version, size_t bytes) {
    char text[32];
    snprintf(text, sizeof text, "%zu\n", bytes);
    mock_file(CGROUPS, second_version, text);
    mock_file(CGROUPS, first_version, text);
}

static void set_usage(size_t bytes) {
    set_figure("/memory.current", "/memory/memory.usage_in_bytes", bytes);
}

static void set_stall(size_t microseconds) {
    char text[64];
    snprintf(text, sizeof text, "some avg10=0.00 total=%zu\n", microseconds);
    mock_file(CGROUPS, "/memory.pressure", text);
}

// In a mount namespace of the test's own.
static void pose_as_cgroup(size_t limit) {
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("mock", CGROUPS, "tmpfs", 0, NULL) != 0) {
        skip_because("it takes the right to make a mount namespace");
    }
    set_figure("/memory.max", "/memory/memory.limit_in_bytes", limit);
    set_usage(0);
    set_stall(1);
}

static size_t reserve_beside_96_mib(size_t limit) {
    pose_as_cgroup(limit);
    allocate_batch(96 * MIB, MIB);
    size_t before = resident_bytes();
    for (size_t round = 0; round < 4; round++) {
        free_batch(allocate_batch(24 * MIB, 1000));
    }
    return resident_bytes() - before;
}

MOAT_SCENARIO(far_from_the_limit_the_heap_keeps_a_reserve__needs_root) {
    REQUIRE_AT_LEAST(reserve_beside_96_mib(GIB), 20 * MIB);
}

MOAT_SCENARIO(near_the_limit_it_keeps_little_and_starts_no_thread__needs_root) {
    REQUIRE_AT_MOST(reserve_beside_96_mib(128 * MIB), 8 * MIB);
    REQUIRE_EQUAL(thread_count(), 1);
}

static void require_sheds(void (*press)(void)) {
    pose_as_cgroup(GIB);
    set_options("trimmer=10");
    size_t before = resident_bytes();
    moat_cache_options options = {.budget = GIB};
    moat_cache *cache = moat_cache_create(&options, sizeof options);
    const moat_cache_entry *pinned = NULL;
    for (size_t key = 0; key < 3000; key++) {
        void *value = patterned_block(10000);
        REQUIRE_EQUAL(
            moat_cache_put(cache, &key, sizeof key, value, 10000, key == 7 ? &pinned : NULL), 0);
    }
    usleep(100 * 1000);
    REQUIRE_AT_LEAST(resident_bytes(), before + 25 * MIB);
    await_resident_at_most(before + 3 * MIB, press);
    REQUIRE(pinned != NULL && holds_pattern(pinned->value, 10000));
}

static void fill_the_cgroup(void) {
    set_usage(GIB - 50 * MIB);
}

MOAT_SCENARIO(the_trimmer_sheds_caches_when_the_cgroup_is_nearly_full__needs_root) {
    require_sheds(fill_the_cgroup);
}

static void stall(void) {
    static size_t microseconds;
    set_stall(microseconds += 100 * 1000);
}

MOAT_SCENARIO(the_trimmer_sheds_caches_when_tasks_wait_for_memory__needs_root) {
    require_sheds(stall);
}
