// What a cache keeps, what it lets go of, and when.
#include "cache_support.h"

static size_t disposed;

static moat_cache *cache_for(size_t entries, uint64_t idle_ms, uint64_t lifetime_ms) {
    stop_the_clock();
    return new_cache((moat_cache_options){entries * CHARGE(100), idle_ms, lifetime_ms,
                                          count_and_free, &disposed});
}

static void put_keys(moat_cache *cache, size_t first, size_t end) {
    for (size_t key = first; key < end; key++) {
        REQUIRE_EQUAL(put_number(cache, key, key, 100), 0);
    }
}

MOAT_SCENARIO(keys_are_any_bytes_and_are_copied) {
    moat_cache *cache = new_cache((moat_cache_options){.budget = SIZE_MAX});
    char key[40] = {0};
    for (size_t size = 0; size <= sizeof key; size++) {
        REQUIRE_EQUAL(moat_cache_put(cache, key, size, new_value(size), size, NULL), 0);
    }
    key[20] = 1;
    for (size_t size = 0; size <= sizeof key; size++) {
        const moat_cache_entry *entry = moat_cache_pin(cache, size != 0 ? key : NULL, size);
        REQUIRE(size <= 20 ? number_in(entry) == size && entry->size == size : entry == NULL);
    }
    REQUIRE(stats_of(cache).hits == 21 && stats_of(cache).misses == 20);
}

MOAT_SCENARIO(the_least_recently_used_go_first) {
    moat_cache *cache = cache_for(3, 0, 0);
    put_keys(cache, 0, 3);
    REQUIRE(has_key(cache, 0) && disposed == 0);
    put_keys(cache, 3, 4);
    REQUIRE(!has_key(cache, 1) && disposed == 1);
    REQUIRE_EQUAL(put_number(cache, 4, 4, 101), 0);
    REQUIRE(!has_key(cache, 2) && !has_key(cache, 0) && has_key(cache, 3) && has_key(cache, 4));
    moat_cache_stats stats = stats_of(cache);
    REQUIRE(stats.entries == 2 && stats.bytes == CHARGE(100) + CHARGE(101) && stats.evictions == 3);
}

MOAT_SCENARIO(what_does_not_fit_is_refused_and_evicts_only_its_old_value) {
    moat_cache *cache = cache_for(3, 0, 0);
    put_keys(cache, 0, 3);
    const moat_cache_entry *pinned = pin_key(cache, 0);
    REQUIRE_EQUAL(put_number(cache, 7, 7, SIZE_MAX), ENOSPC);
    REQUIRE_EQUAL(put_number(cache, 1, 7, CHARGE(100) + 101), ENOSPC);
    REQUIRE(disposed == 1 && !has_key(cache, 1) && has_key(cache, 2));
    REQUIRE_EQUAL(put_number(cache, 1, 7, CHARGE(100) + 100), 0);
    REQUIRE(number_in(pinned) == 0 && stats_of(cache).pinned_bytes == CHARGE(100));
}

MOAT_SCENARIO(a_pinned_entry_outlasts_its_place_and_its_cache) {
    moat_cache *cache = cache_for(10, 0, 50);
    const moat_cache_entry *pinned[5];
    for (size_t key = 0; key < COUNT_OF(pinned); key++) {
        REQUIRE_EQUAL(moat_cache_put(cache, &key, sizeof key, new_value(key), 100, &pinned[key]),
                      0);
        pass_milliseconds(key == 0 ? 49 : 0);
    }
    pass_milliseconds(1);
    moat_expiry_shed();
    REQUIRE(moat_expiry_tick() == 49 && !has_key(cache, 0));
    REQUIRE(moat_cache_remove(cache, &(size_t){1}, sizeof(size_t)) == 0 && !has_key(cache, 1));
    REQUIRE(put_number(cache, 2, 22, 100) == 0 && number_in(pin_key(cache, 3)) == 3);
    REQUIRE(moat_cache_unpin(pinned[3]) == 0 && moat_cache_clear(cache) == 0 && disposed == 1);
    REQUIRE(stats_of(cache).entries == 0 && stats_of(cache).bytes == 5 * CHARGE(100));
    REQUIRE_EQUAL(moat_cache_destroy(cache), 0);
    REQUIRE(moat_cache_destroy(cache) == EINVAL && put_number(cache, 9, 9, 1) == EINVAL);
    for (size_t key = 0; key < COUNT_OF(pinned); key++) {
        REQUIRE(number_in(pinned[key]) == key && disposed == key + 1);
        REQUIRE_EQUAL(moat_cache_unpin(pinned[key]), 0);
    }
    REQUIRE(disposed == 6 && !moat_freeable(cache));
}

MOAT_SCENARIO(use_puts_off_the_idle_time_but_not_the_lifetime) {
    moat_cache *cache = cache_for(10, 100, 250);
    put_keys(cache, 0, 2);
    pass_milliseconds(99);
    REQUIRE(has_key(cache, 0) && moat_expiry_tick() == 1 && disposed == 0);
    pass_milliseconds(99);
    REQUIRE(has_key(cache, 0) && moat_expiry_tick() == 52 && disposed == 1);
    pass_milliseconds(52);
    REQUIRE(moat_expiry_tick() == -1 && disposed == 2 && stats_of(cache).expirations == 2);
}

MOAT_SCENARIO(what_is_due_is_not_found_and_goes_first_without_a_tick) {
    moat_cache *cache = cache_for(3, 0, 100);
    put_keys(cache, 0, 2);
    pass_milliseconds(50);
    put_keys(cache, 2, 3);
    REQUIRE(has_key(cache, 0) && has_key(cache, 1));
    pass_milliseconds(50);
    put_keys(cache, 3, 4);
    REQUIRE(!has_key(cache, 1) && has_key(cache, 2) && stats_of(cache).evictions == 0);
}

static moat_cache *own_cache;

// Fork takes every lock, so it would not return under one.
static void do_nothing(void) {}

static void dispose_and_call_back(void *value, void *count) {
    size_t number = *(size_t *)value;
    count_and_free(value, count);
    REQUIRE(!has_key(own_cache, number) && run_in_child(do_nothing) == 0);
    REQUIRE_EQUAL(moat_cache_destroy(new_cache((moat_cache_options){.budget = 1})), 0);
    moat_expiry_tick();
    if (number == 3) {
        put_keys(own_cache, 4, 5);
    }
}

static uint64_t clock_that_calls_back(void) {
    static uint64_t now;
    REQUIRE_AT_MOST(stats_of(own_cache).entries, 2);
    return now += 1000000;
}

MOAT_SCENARIO(callbacks_run_under_no_lock) {
    make_locks_block();
    stop_the_clock();
    own_cache =
        new_cache((moat_cache_options){2 * CHARGE(100), 1000, 0, dispose_and_call_back, &disposed});
    put_keys(own_cache, 0, 3);
    REQUIRE(moat_cache_remove(own_cache, &(size_t){1}, sizeof(size_t)) == 0 && disposed == 2);
    moat_expiry_shed();
    put_keys(own_cache, 3, 4);
    pass_milliseconds(1000);
    REQUIRE(moat_expiry_tick() == 1000 && disposed == 4); // the deadline of what the callback put
    REQUIRE(moat_cache_clear(own_cache) == 0 && disposed == 5);

    moat_expiry_set_clock(clock_that_calls_back);
    put_keys(own_cache, 5, 6);
    REQUIRE(has_key(own_cache, 5) && moat_expiry_tick() == 998);
}

static void destroy_inner_cache(void *value, void *unused) {
    (void)unused;
    REQUIRE_EQUAL(moat_cache_destroy(value), 0);
}

MOAT_SCENARIO(a_cache_may_hold_caches) {
    make_locks_block();
    moat_cache *before = cache_for(5, 0, 0);
    moat_cache *outer = new_cache((moat_cache_options){MIB, 10, .dispose = destroy_inner_cache});
    moat_cache *after = cache_for(5, 0, 0);
    put_keys(before, 0, 2);
    put_keys(after, 0, 3);
    REQUIRE_EQUAL(moat_cache_put(outer, "a", 1, before, 1, NULL), 0);
    REQUIRE_EQUAL(moat_cache_put(outer, "b", 1, after, 1, NULL), 0);
    pass_milliseconds(10);
    REQUIRE(moat_expiry_tick() == -1 && disposed == 5);
}

MOAT_SCENARIO(structures_of_a_later_release_are_understood) {
    struct {
        moat_cache_options known;
        size_t later;
    } options = {{.budget = MIB}, 1};
    REQUIRE(moat_cache_create(&options.known, sizeof options) == NULL && errno == EINVAL);
    options.later = 0;
    moat_cache *cache = moat_cache_create(&options.known, sizeof options);
    put_keys(cache, 0, 1);
    struct {
        moat_cache_stats known;
        size_t later;
    } stats = {.later = 1};
    REQUIRE_EQUAL(moat_cache_read_stats(cache, &stats.known, sizeof stats), 0);
    REQUIRE(stats.known.entries == 1 && stats.later == 0);
}

MOAT_SCENARIO(bad_arguments_are_refused) {
    moat_cache_options options = {0};
    REQUIRE(moat_cache_create(&options, sizeof options) == NULL && errno == EINVAL);
    options.budget = MIB;
    REQUIRE(moat_cache_create(&options, sizeof(size_t)) == NULL && errno == EINVAL);
    REQUIRE(moat_cache_create(NULL, sizeof options) == NULL && errno == EINVAL);

    moat_cache *cache = cache_for(3, 0, 0);
    put_keys(cache, 0, 1);
    const moat_cache_entry *entry = pin_key(cache, 0);
    REQUIRE_EQUAL(moat_cache_unpin(entry), 0);
    REQUIRE(moat_cache_unpin(entry) == EINVAL && moat_cache_unpin(NULL) == EINVAL);
    REQUIRE(moat_cache_put(cache, NULL, 1, NULL, 0, &entry) == EINVAL && entry == NULL);
    REQUIRE(moat_cache_pin(cache, new_value(0), 9) == NULL && errno == EINVAL);
    REQUIRE_EQUAL(moat_cache_remove(cache, "absent", 6), ENOENT);
    REQUIRE_EQUAL(moat_cache_read_stats(cache, &(moat_cache_stats){0}, 1), EINVAL);

    REQUIRE_EQUAL(moat_cache_destroy(cache), 0);
    moat_cache *bad[] = {NULL, cache, (moat_cache *)&options};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        REQUIRE(moat_cache_pin(bad[index], "", 0) == NULL && errno == EINVAL);
        REQUIRE_EQUAL(put_number(bad[index], 0, 0, 0), EINVAL);
        REQUIRE_EQUAL(moat_cache_remove(bad[index], "", 0), EINVAL);
        REQUIRE_EQUAL(moat_cache_clear(bad[index]), EINVAL);
        REQUIRE_EQUAL(moat_cache_destroy(bad[index]), EINVAL);
    }
}
