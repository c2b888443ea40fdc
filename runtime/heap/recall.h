// Takes slots back from the caches of other threads, which may be asleep for good.
//
// The fast paths have no lock and no fence. They only announce the bin that they are about to use,
// and then read its top. Whoever recalls a cache shuts its bins, has the kernel put a barrier into
// every running thread, and then reads the announcement: no other bin can be in use. That holds too
// for a thread that was interrupted inside malloc. The slow paths announce every bin.
#pragma once

#include "heap/cache.h"

// Guards the list of caches. Taken after the shared cache's lock, and before the arenas'.
INTERNAL struct lock recall_lock;

// On the cache's own thread, at its start and its end.
void recall_enrol(struct cache *cache);
void recall_withdraw(struct cache *cache);
// In a fork child, with the lock held. `survivor` may be no_cache.
void recall_forget_others(struct cache *survivor);

// Needs no lock.
size_t recall_cache_count(void);

// For a slow path that has announced itself and found is_recalled. Waits, and opens the bins again.
void recall_end(struct cache *cache);

// From here on, a cache is idle if it was not used between the last two of these.
void recall_take_stock(void);
// Trims one idle cache. False if there is none.
bool recall_next_idle(const struct cache *own);
// Trims every other cache. True if memory went back to the system.
bool recall_all(const struct cache *own);
