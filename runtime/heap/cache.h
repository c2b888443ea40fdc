// A thread's own slots. Only that thread touches its cache, so nothing here is atomic.
// A private heap has one too, and so do threads that have none of their own: those are under a
// lock.
//
// Each size class has a bin, with a stack of slots that are ready for malloc and a short queue, the
// quarantine. A freed slot takes the place of the oldest in the queue, which goes onto the stack.
//
//   | unused | room to push | ready slots | queue |
//            ^ limit        ^ top         ^ bottom
//
// Slots of other arenas go to the outbound bin and from there back home, so that threads do not
// come to share cache lines. So do slots of a class that has no bin.
#pragma once

#include "heap/arena.h"
#include "heap/sampler.h"
#include "os/lock.h"
#include "os/random.h"

enum { OUTBOUND = 0 }; // the bin of class 0

// Until it is opened it is both empty and full, and `turn` counts allocations.
struct bin {
    struct slot *top;
    struct slot *bottom;
    struct slot *limit; // moves away from the bottom as the bin is used
    uint16_t turn;      // counts frees; the oldest in the queue is at turn & queue_mask
    uint16_t queue_mask;
    uint32_t slot_size;
};

struct cache {
    struct bin bins[CLASS_COUNT];
    size_t tag; // of its arena's slabs in the address map; 0 once it is discarded
    struct sampler sampler;
    size_t arena;
    uint64_t placement;
    size_t growth;              // units taken since idle bins were last emptied
    uint32_t common_uses;       // slots taken singly from the common arena
    bool shrinking;             // memory is going back to the system, so bins stay short
    uint32_t seen[CLASS_COUNT]; // a digest of each bin when it was last checked for idleness
};

// Always empty and always full, so that every fast path fails over to the slow one. The slow paths
// take it to mean "use the shared cache", which serves threads that have none of their own.
INTERNAL const struct cache no_cache;

FAST_PATH size_t bin_ready_count(const struct bin *bin) {
    return (size_t)(bin->bottom - bin->top);
}

// A random choice needs many slots to choose from.
FAST_PATH bool bin_offers_a_choice(const struct bin *bin) {
    return bin_ready_count(bin) > ((size_t)(bin->bottom - bin->limit) - 1) / 4;
}

// Brings a random one of the ready slots, if there are any, to the top.
FAST_PATH void bin_choose(struct bin *bin, uint64_t *placement) {
    struct slot *chosen = bin->top + random_below(placement, bin_ready_count(bin));
    struct slot slot = *chosen;
    *chosen = *bin->top;
    *bin->top = slot;
    __builtin_prefetch(slot.start, 1);
}

// The bin must not be full.
FAST_PATH void bin_add(struct bin *bin, struct slot slot, bool quarantine) {
    struct slot *top = bin->top - 1;
    bin->top = top;
    if (quarantine) {
        struct slot *oldest = &bin->bottom[bin->turn++ & bin->queue_mask];
        *top = *oldest;
        *oldest = slot;
    } else {
        *top = slot;
    }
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
// Returns all but the newest slot of each bin. True if memory went back to the system.
bool cache_trim(struct cache *cache);

size_t cache_held_bytes(const struct cache *cache);

// The outermost of the default heap's locks.
INTERNAL struct lock shared_cache_lock;
