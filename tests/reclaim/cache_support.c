#include "cache_support.h"

#include <sys/single_threaded.h>

static uint64_t now;

static uint64_t read_stopped_clock(void) {
    return __atomic_load_n(&now, __ATOMIC_RELAXED);
}

void stop_the_clock(void) {
    moat_expiry_set_clock(read_stopped_clock);
}

void pass_milliseconds(uint64_t count) {
    __atomic_add_fetch(&now, count * 1000000, __ATOMIC_RELAXED);
}

static void *end_at_once(void *unused) {
    return unused;
}

void make_locks_block(void) {
    run_on_thread(end_at_once, NULL);
    REQUIRE(!__libc_single_threaded);
}

int build_pattern(void *contents, size_t size, void *count) {
    write_pattern(contents, size);
    if (count != NULL) {
        __atomic_add_fetch((size_t *)count, 1, __ATOMIC_RELAXED);
    }
    return 0;
}

moat_discardable *idle_block(size_t size, uint64_t idle_ms) {
    moat_discardable *block = moat_discardable_create(size, idle_ms);
    REQUIRE(moat_discardable_pin(block, build_pattern, NULL) != NULL);
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
    return block;
}

bool is_kept(moat_discardable *block, size_t size) {
    void *contents = moat_discardable_pin(block, NULL, NULL);
    if (contents == NULL) {
        REQUIRE_EQUAL(errno, ENODATA);
        return false;
    }
    REQUIRE(holds_pattern(contents, size));
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
    return true;
}

moat_cache *new_cache(moat_cache_options options) {
    moat_cache *cache = moat_cache_create(&options, sizeof options);
    REQUIRE(cache != NULL);
    return cache;
}

moat_cache_stats stats_of(moat_cache *cache) {
    moat_cache_stats stats;
    REQUIRE_EQUAL(moat_cache_read_stats(cache, &stats, sizeof stats), 0);
    return stats;
}

size_t *new_value(size_t number) {
    size_t *value = malloc(sizeof *value);
    REQUIRE(value != NULL);
    *value = number;
    return value;
}

int put_number(moat_cache *cache, size_t key, size_t number, size_t size) {
    size_t *value = new_value(number);
    int error = moat_cache_put(cache, &key, sizeof key, value, size, NULL);
    if (error != 0) {
        free(value);
    }
    return error;
}

const moat_cache_entry *pin_key(moat_cache *cache, size_t key) {
    const moat_cache_entry *entry = moat_cache_pin(cache, &key, sizeof key);
    REQUIRE(entry != NULL || errno == ENOENT);
    return entry;
}

size_t number_in(const moat_cache_entry *entry) {
    REQUIRE(entry != NULL && moat_freeable(entry->value));
    return *(const size_t *)entry->value;
}

bool has_key(moat_cache *cache, size_t key) {
    const moat_cache_entry *entry = pin_key(cache, key);
    REQUIRE(entry == NULL || moat_cache_unpin(entry) == 0);
    return entry != NULL;
}

void count_and_free(void *value, void *count) {
    free(value);
    __atomic_add_fetch((size_t *)count, 1, __ATOMIC_RELAXED);
}
