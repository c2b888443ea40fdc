// What concerns the heap as a whole: starting it, stopping it for a moment, and trimming it.
#pragma once

#include "heap/cache.h"

// Once, before any other thread exists. Maps nothing.
void heap_start(const struct options *options);
// One thread at a time.
void heap_configure(const struct options *options);

// Takes every lock, in their order. Fast paths go on meanwhile, but no slab or run changes.
void heap_lock(void);
void heap_unlock(void);

// In a fork child, with the locks held. What other threads had in their caches stays held for good:
// the fork may have caught a cache half way through a change.
void heap_forget_other_threads(struct cache *survivor);
// In a fork child, after the locks are released.
void heap_resume_in_child(void);

// Gives all that it can back to the system, and returns whether that was anything.
bool heap_trim(struct cache *cache);

// Finishes the work of mlockall, which stops at the first guard in each mapping.
void heap_lock_resident(void);

// All in bytes, but for the count.
struct heap_usage {
    size_t used;  // slots and large runs in use, counting slots in other threads' caches, and
                  // private heaps' slabs whole
    size_t free;  // mapped and not in use
    size_t dirty; // the part of `free` that is whole runs and may be resident
    size_t alone; // in blocks with a mapping each; not part of `used`
    size_t alone_count;
    size_t metadata;
};

struct heap_usage heap_measure(struct cache *cache);
