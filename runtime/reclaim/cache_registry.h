// The list of all caches, for expiry and fork. Its lock comes before any store's.
#pragma once

#include "reclaim/cache_store.h"
#include "reclaim/condition.h"

#include <pthread.h>

struct moat_cache {
    struct store store;

    // These change under the registry's lock.
    struct link link;
    pthread_t visitor; // the one thread that is running expiry in it, or 0
    bool wants_shedding;
    bool is_finished; // its visitor is to free it
    struct condition visit_is_over;
};

void caches_add(moat_cache *cache);
// Waits until no other thread's expiry has any of its values in hand.
void caches_wait_for_visitor(moat_cache *cache);
// Frees it, now or at the end of a visit.
void caches_remove(moat_cache *cache);

// Takes no lock.
bool caches_exist(void);

// Returns how many bytes went. A cache that another thread is visiting is left to that thread.
size_t caches_drop(enum dropping dropping, uint64_t now);
uint64_t caches_next_deadline(void);

void caches_lock(void);
void caches_unlock(void);
// In a fork child, with the locks held.
void caches_forget_other_threads(void);
