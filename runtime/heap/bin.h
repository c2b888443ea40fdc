// The slots of one size class in a cache: a stack of those that are ready for malloc, and a short
// queue, the quarantine. A freed slot takes the place of the oldest in the queue, which goes onto
// the stack.
//
//   | unused | room to push | ready slots | queue |
//            ^ limit        ^ top         ^ bottom
#pragma once

#include "heap/state.h"
#include "os/random.h"

enum {
    OUTBOUND = 0, // the bin of class 0
    SHORTEST_STACK = 2,
};

// Until it is opened it is both empty and full, and `turn` counts allocations.
struct bin {
    struct slot *top; // or SHUT
    struct slot *bottom;
    struct slot *limit; // moves away from the bottom as the bin is used
    uint16_t turn;      // counts frees; the oldest in the queue is at turn & queue_mask
    uint16_t queue_mask;
    uint32_t slot_size;
};

// A top that makes a bin both empty and full: the highest unsigned number, and a negative one.
#define SHUT ((struct slot *)-1)

// The fast paths read a bin's top once, because another thread may shut it, and pass it to these.

FAST_PATH bool bin_is_empty(const struct bin *bin, const struct slot *top) {
    return (uintptr_t)top >= (uintptr_t)bin->bottom;
}

FAST_PATH bool bin_is_full(const struct bin *bin, const struct slot *top) {
    return (intptr_t)top <= (intptr_t)bin->limit;
}

// A random choice needs many slots to choose from.
FAST_PATH bool bin_offers_a_choice(const struct bin *bin, const struct slot *top) {
    return !bin_is_empty(bin, top) && bin->bottom - top > (bin->bottom - bin->limit - 1) / 4;
}

// Brings a random one of the ready slots, if there are any, to the top.
FAST_PATH void bin_choose(const struct bin *bin, struct slot *top, uint64_t *placement) {
    struct slot *chosen = top + random_below(placement, (size_t)(bin->bottom - top));
    struct slot slot = *chosen;
    *chosen = *top;
    *top = slot;
    __builtin_prefetch(slot.start, 1);
}

// The bin must not be full.
FAST_PATH void bin_add(struct bin *bin, struct slot *top, struct slot slot, bool quarantine) {
    POKE(bin->top, --top);
    if (quarantine) {
        struct slot *oldest = &bin->bottom[bin->turn++ & bin->queue_mask];
        *top = *oldest;
        *oldest = slot;
    } else {
        *top = slot;
    }
}

// The rest are for a bin that is not shut, and that no other thread can shut.

static inline size_t bin_ready_count(const struct bin *bin) {
    return (size_t)(bin->bottom - bin->top);
}

static inline size_t bin_stack_limit(const struct bin *bin) {
    return (size_t)(bin->bottom - bin->limit);
}

// False if memory is short.
bool bin_open(struct bin *bin, size_t class);
// Returns no slot.
void bin_discard(struct bin *bin, size_t class);
size_t bin_longest_stack(size_t class);
void bin_lengthen(struct bin *bin, size_t class);

// Fills the stack to half its limit, so that neither a refill nor a flush soon follows. Returns the
// units of any new slab.
size_t bin_refill(struct bin *bin, size_t class, size_t arena, uint64_t *placement);

// For the outbound bin. Puts slots of one arena and class together, so that each lock is taken, and
// each slab visited, about once.
void bin_sort(struct bin *bin);

// These return slots to their arenas, and are true if memory went back to the system.

// All but the top `keep` ready slots.
bool bin_flush(struct bin *bin, size_t keep);
// All but the last `keep` to be freed. The bin becomes short.
bool bin_drain(struct bin *bin, size_t keep);
// All but the last to be freed. Of that, only the first page stays; or only the address, if its
// slab has no other in use.
bool bin_trim(struct bin *bin, size_t class);

size_t bin_held_bytes(const struct bin *bin);
