// An event loop that has nothing to do but tick gives its memory back.
#include <poll.h>

#include "cache_support.h"

static void idle_until_nothing_is_due(void) {
    for (int timeout = 0; (timeout = moat_expiry_tick()) != -1;) {
        REQUIRE(timeout > 0 && poll(NULL, 0, timeout) == 0);
    }
}

static void fill(moat_cache *cache, size_t total, size_t size) {
    for (size_t key = 0; key < total / size; key++) {
        REQUIRE_EQUAL(moat_cache_put(cache, &key, sizeof key, filled_block(size, 1), size, NULL),
                      0);
    }
}

MOAT_SCENARIO(an_idle_event_loop_shrinks) {
    size_t before = resident_bytes();
    fill(new_cache((moat_cache_options){GIB, .idle_ms = 20}), 16 * MIB, 200);
    fill(new_cache((moat_cache_options){GIB, .lifetime_ms = 40}), 16 * MIB, 300 * KIB);
    for (size_t index = 0; index < 100; index++) {
        idle_block(index % 2 == 0 ? 300 * KIB : 10 * KIB, 30);
    }
    REQUIRE_AT_LEAST(resident_bytes(), before + 48 * MIB);
    idle_until_nothing_is_due();
    REQUIRE_AT_MOST(resident_bytes(), before + 4 * MIB);
    REQUIRE_EQUAL(thread_count(), 1);
}

MOAT_SCENARIO(shedding_shrinks_at_once) {
    size_t before = resident_bytes();
    fill(new_cache((moat_cache_options){.budget = GIB}), 16 * MIB, 1000);
    idle_block(16 * MIB, 0);
    REQUIRE(moat_expiry_tick() == -1 && resident_bytes() > before + 32 * MIB);
    moat_expiry_shed();
    REQUIRE_AT_MOST(resident_bytes(), before + 2 * MIB);
}

MOAT_SCENARIO(a_tick_does_not_trim_when_that_is_off) {
    stop_the_clock();
    set_options("trim=off");
    moat_cache *cache = new_cache((moat_cache_options){GIB, .idle_ms = 1});
    fill(cache, 16 * MIB, 1000);
    size_t full = resident_bytes();
    pass_milliseconds(1);
    REQUIRE(moat_expiry_tick() == -1 && stats_of(cache).entries == 0);
    REQUIRE_AT_LEAST(resident_bytes(), full - 2 * MIB);
}

static size_t readings;
static uint64_t nanoseconds;

static uint64_t counted_clock(void) {
    readings++;
    return nanoseconds;
}

MOAT_SCENARIO(a_tick_with_nothing_to_do_does_nothing) {
    moat_expiry_set_clock(counted_clock);
    errno = EXDEV;
    moat_expiry_shed();
    REQUIRE(moat_expiry_tick() == -1 && readings == 0 && errno == EXDEV);
}

MOAT_SCENARIO(a_timeout_is_rounded_up_so_the_loop_never_spins) {
    moat_expiry_set_clock(counted_clock);
    moat_discardable *block = idle_block(100, 2);
    nanoseconds = 999999;
    REQUIRE(moat_expiry_tick() == 2);
    nanoseconds = 1999999;
    REQUIRE(moat_expiry_tick() == 1);
    nanoseconds++;
    REQUIRE(moat_expiry_tick() == -1 && !is_kept(block, 100));

    moat_expiry_set_clock(NULL);
    readings = 0;
    idle_block(100, 1000000);
    REQUIRE(moat_expiry_tick() > 0 && readings == 0);
}
