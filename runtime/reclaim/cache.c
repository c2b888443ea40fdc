// The functions of moat/cache.h that concern caches. They check what the program passes.
#include "moat/cache.h"

#include "heap/lookup.h"
#include "reclaim/cache_registry.h"
#include "reclaim/owned.h"

#include <errno.h>
#include <string.h>

static void *fail(int error) {
    errno = error;
    return NULL;
}

static bool is_cache(const moat_cache *cache) {
    return owned_is_live(cache, sizeof *cache);
}

static bool is_key(const void *key, size_t size) {
    return size == 0 || (key != NULL && size <= min_size(room_at(key), PTRDIFF_MAX));
}

// A program that was built for a later release may pass more fields, as long as it sets none.
static bool are_options(const moat_cache_options *options, size_t size) {
    if (options == NULL || size < sizeof *options) {
        return false;
    }
    for (size_t offset = sizeof *options; offset < size; offset++) {
        if (((const char *)options)[offset] != 0) {
            return false;
        }
    }
    return options->budget != 0;
}

EXPORT moat_cache *moat_cache_create(const moat_cache_options *options, size_t options_size) {
    if (!are_options(options, options_size)) {
        return fail(EINVAL);
    }
    moat_cache *cache = owned_allocate(sizeof *cache);
    if (cache == NULL) {
        return fail(ENOMEM);
    }
    *cache = (moat_cache){0};
    store_start(&cache->store, options);
    caches_add(cache);
    return cache;
}

EXPORT int moat_cache_put(moat_cache *cache, const void *key, size_t key_size, void *value,
                          size_t size, const moat_cache_entry **pinned) {
    const moat_cache_entry *entry = NULL;
    int error = EINVAL;
    if (is_cache(cache) && is_key(key, key_size)) {
        error = store_put(&cache->store, (struct key){key, key_size},
                          (moat_cache_entry){value, size}, pinned != NULL ? &entry : NULL);
    }
    if (pinned != NULL) {
        *pinned = entry;
    }
    return error;
}

EXPORT const moat_cache_entry *moat_cache_pin(moat_cache *cache, const void *key, size_t key_size) {
    if (!is_cache(cache) || !is_key(key, key_size)) {
        return fail(EINVAL);
    }
    struct entry *entry = store_pin(&cache->store, (struct key){key, key_size});
    return entry != NULL ? &entry->shown : fail(ENOENT);
}

EXPORT int moat_cache_unpin(const moat_cache_entry *entry) {
    if (!owned_is_live(entry, sizeof(struct entry))) {
        return EINVAL;
    }
    struct entry *whole = OWNER_OF(entry, struct entry, shown);
    moat_cache *cache = OWNER_OF(whole->store, moat_cache, store);
    bool is_finished = false;
    int error = is_cache(cache) ? store_unpin(whole, &is_finished) : EINVAL;
    if (is_finished) {
        caches_remove(cache);
    }
    return error;
}

EXPORT int moat_cache_remove(moat_cache *cache, const void *key, size_t key_size) {
    if (!is_cache(cache) || !is_key(key, key_size)) {
        return EINVAL;
    }
    return store_remove(&cache->store, (struct key){key, key_size});
}

EXPORT int moat_cache_clear(moat_cache *cache) {
    if (!is_cache(cache)) {
        return EINVAL;
    }
    store_drop(&cache->store, DROP_ALL, 0);
    return 0;
}

EXPORT int moat_cache_read_stats(moat_cache *cache, moat_cache_stats *stats, size_t stats_size) {
    if (!is_cache(cache) || stats == NULL || stats_size < sizeof *stats) {
        return EINVAL;
    }
    memset(stats, 0, stats_size);
    *stats = store_stats(&cache->store);
    return 0;
}

EXPORT int moat_cache_destroy(moat_cache *cache) {
    if (!is_cache(cache) || !store_close(&cache->store)) {
        return EINVAL;
    }
    store_drop(&cache->store, DROP_ALL, 0);
    caches_wait_for_visitor(cache);
    if (store_abandon(&cache->store)) {
        caches_remove(cache);
    }
    return 0;
}
