// A thread's own slots. Only that thread touches its cache, so nothing here is atomic.
//
// Each size class has a bin: a ring that free adds to at the tail and malloc takes from at the
// head. malloc leaves the last few alone, and that is the quarantine. Slots of other arenas go to
// the outbound bin and from there back home, so that threads do not come to share cache lines.
#pragma once

#include "heap/arena.h"
#include "heap/settings.h"
#include "os/lock.h"

enum { OUTBOUND = 0 }; // the bin of class 0

struct bin {
    struct slot *ring; // NULL until first used
    uint32_t head;     // both count up for ever; an index is a count & mask
    uint32_t tail;
    uint32_t mask;
    uint32_t limit;      // the most slots it holds for now: grows with use, up to the ring's size
    uint32_t seen_moves; // head + tail when it was last checked for idleness
} __attribute__((aligned(32)));

struct cache {
    struct bin bins[CLASS_COUNT];
    size_t tag; // of its arena's slabs in the address map
    uint64_t placement;
    size_t growth;  // units taken since idle bins were last emptied
    bool shrinking; // memory is going back to the system, so bins stay short
};

// Always empty and always full, so that every fast path fails over to the slow one. The slow paths
// take it to mean "use the shared cache", which serves threads that have none of their own.
INTERNAL const struct cache no_cache;

FAST_PATH size_t bin_count(const struct bin *bin) {
    return bin->tail - bin->head;
}

FAST_PATH struct slot *bin_slot(const struct bin *bin, uint32_t position) {
    return &bin->ring[position & bin->mask];
}

FAST_PATH size_t class_delay(size_t class) {
    return size_classes[class].delay & PEEK(settings.delay_mask);
}

// Slots this large do not pile up in the outbound bin: each sends those before it home.
FAST_PATH bool is_bulky(map_entry entry) {
    return size_classes[entry_detail(entry)].slot_size > 8 * KIB;
}

struct cache *cache_create(void); // NULL if memory is short
void cache_destroy(struct cache *cache);

// A slot that is held by no one else, or one with a NULL start if memory is short.
struct slot cache_pop(struct cache *cache, size_t class);
// Takes a slot that has just become held. `entry` is that of its unit.
void cache_push(struct cache *cache, struct slot slot, map_entry entry);

// Notes that the thread has taken more units, and now and then empties the bins that lie idle.
void cache_note_growth(struct cache *cache, size_t units);
// Returns all but the newest slot of each bin. True if memory went back to the system.
bool cache_trim(struct cache *cache);

size_t cache_arena(const struct cache *cache); // 0 for no_cache
size_t cache_held_bytes(const struct cache *cache);

// The outermost of the heap's locks.
INTERNAL struct lock shared_cache_lock;
