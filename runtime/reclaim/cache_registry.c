#include "reclaim/cache_registry.h"

#include "reclaim/owned.h"

static struct lock lock;
static struct list caches;
static size_t count;

static moat_cache *cache_at(struct link *link) {
    return link != NULL ? OWNER_OF(link, moat_cache, link) : NULL;
}

// Declares `cache`.
#define FOR_EACH_CACHE()                                            \
    for (moat_cache *cache = cache_at(caches.first); cache != NULL; \
         cache = cache_at(cache->link.next))

void caches_add(moat_cache *cache) {
    lock_acquire(&lock);
    list_append(&caches, &cache->link);
    POKE(count, count + 1);
    lock_release(&lock);
}

static void take_out(moat_cache *cache) {
    list_remove(&caches, &cache->link);
    POKE(count, count - 1);
}

static bool has_other_visitor(const moat_cache *cache) {
    return cache->visitor != 0 && !pthread_equal(cache->visitor, pthread_self());
}

void caches_wait_for_visitor(moat_cache *cache) {
    lock_acquire(&lock);
    while (has_other_visitor(cache)) {
        condition_wait(&cache->visit_is_over, &lock);
    }
    lock_release(&lock);
}

void caches_remove(moat_cache *cache) {
    lock_acquire(&lock);
    cache->is_finished = true;
    bool is_free = cache->visitor == 0;
    if (is_free) {
        take_out(cache);
    }
    lock_release(&lock);
    if (is_free) {
        owned_free(cache);
    }
}

bool caches_exist(void) {
    return PEEK(count) != 0;
}

// With the lock, which it lets go of meanwhile.
static size_t visit(moat_cache *cache, uint64_t now) {
    size_t bytes = 0;
    cache->visitor = pthread_self();
    do {
        enum dropping dropping = cache->wants_shedding ? DROP_UNPINNED : DROP_DUE;
        cache->wants_shedding = false;
        lock_release(&lock);
        bytes += store_drop(&cache->store, dropping, now);
        lock_acquire(&lock);
    } while (cache->wants_shedding);
    cache->visitor = 0;
    condition_wake_all(&cache->visit_is_over);
    return bytes;
}

size_t caches_drop(enum dropping dropping, uint64_t now) {
    size_t bytes = 0;
    struct list finished = {0};
    lock_acquire(&lock);
    for (moat_cache *cache = cache_at(caches.first), *next = NULL; cache != NULL; cache = next) {
        cache->wants_shedding |= dropping == DROP_UNPINNED;
        bytes += cache->visitor == 0 ? visit(cache, now) : 0;
        next = cache_at(cache->link.next);
        if (cache->is_finished && cache->visitor == 0) {
            take_out(cache);
            list_append(&finished, &cache->link);
        }
    }
    lock_release(&lock);
    while (finished.first != NULL) {
        moat_cache *cache = cache_at(finished.first);
        finished.first = cache->link.next;
        owned_free(cache);
    }
    return bytes;
}

uint64_t caches_next_deadline(void) {
    uint64_t deadline = NEVER;
    lock_acquire(&lock);
    FOR_EACH_CACHE() {
        deadline = earlier(deadline, store_next_deadline(&cache->store));
    }
    lock_release(&lock);
    return deadline;
}

void caches_lock(void) {
    lock_acquire(&lock);
    FOR_EACH_CACHE() {
        lock_acquire(&cache->store.lock);
    }
}

void caches_unlock(void) {
    FOR_EACH_CACHE() {
        lock_release(&cache->store.lock);
    }
    lock_release(&lock);
}

void caches_forget_other_threads(void) {
    FOR_EACH_CACHE() {
        cache->visitor = has_other_visitor(cache) ? 0 : cache->visitor;
    }
}
