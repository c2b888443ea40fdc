// A thread's own slots, in a bin for each size class. It needs no lock to use them; recall.h says
// how others can still take them back. A private heap has a cache too, and so do threads that have
// none of their own: those are under a lock.
//
// Slots of other arenas go to the outbound bin and from there back home, so that threads do not
// come to share cache lines. So do slots of a class that has no bin.
#pragma once

#include "heap/arena.h"
#include "heap/bin.h"
#include "heap/sampler.h"
#include "os/lock.h"

// Announcements that name no single bin.
enum { NO_BIN = 0, EVERY_BIN = 2 };

struct cache {
    struct bin bins[CLASS_COUNT];
    size_t tag;             // of its arena's slabs in the address map; 0 once it is discarded
    uintptr_t announcement; // the bin that its thread used last, and may still be using
    struct sampler sampler;
    size_t arena;
    uint64_t placement;
    size_t growth;        // units taken since idle bins were last emptied
    uint32_t common_uses; // slots taken singly from the common arena
    bool shrinking;       // memory is going back to the system, so bins stay short
    bool is_recalled;
    uint8_t slow_calls;
    struct lock recall_lock; // held while it is being recalled
    struct link link;
    struct list *list;
    uint32_t seen[CLASS_COUNT]; // a digest of each bin when it was last checked for idleness
};

// Always empty and always full, so that every fast path fails over to the slow one. The slow paths
// take it to mean "use the shared cache", which serves threads that have none of their own.
INTERNAL const struct cache no_cache;

// Begins a fast path's use of a bin, which ends its use of any other. Not for no_cache.
FAST_PATH void cache_announce(struct cache *cache, const struct bin *bin) {
    POKE(cache->announcement, (uintptr_t)bin);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

FAST_PATH struct slot *cache_top_of(struct cache *cache, const struct bin *bin) {
    cache_announce(cache, bin);
    return PEEK(bin->top);
}

// Slots this large do not pile up in the outbound bin: each sends those before it home.
FAST_PATH bool is_bulky(map_entry entry) {
    return size_classes[entry_detail(entry)].slot_size > 2 * KIB;
}

struct cache *cache_create(void); // NULL if memory is short
void cache_destroy(struct cache *cache);

// For a private heap. The first is given zeros; the second needs the lock, and returns no slot.
void cache_open(struct cache *cache, size_t arena);
void cache_discard(struct cache *cache);

struct sampler *cache_sampler(struct cache *cache);

// A slot that is held by no one else, or one with a NULL start if memory is short.
struct slot cache_pop(struct cache *cache, size_t class);
// The same, for a block that will have a note while few others do.
struct slot cache_pop_noted(struct cache *cache, size_t class);
// Takes a slot that has just become held. `entry` is that of its unit.
void cache_push(struct cache *cache, struct slot slot, map_entry entry);

// Notes that the thread has taken more units, and now and then empties the bins that lie idle.
void cache_note_growth(struct cache *cache, size_t units);
// Trims each bin. True if memory went back to the system.
bool cache_trim(struct cache *cache);

// Whether a live block is worth moving. If so, the next slot of its class will come from the arena,
// and so from its fullest slab. `cache` is that of the block's heap.
bool cache_make_way(struct cache *cache, const void *block, size_t class);

size_t cache_held_bytes(struct cache *cache);

// The outermost of the default heap's locks.
INTERNAL struct lock shared_cache_lock;
