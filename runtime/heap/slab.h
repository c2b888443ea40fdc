// A run of units cut into slots of one size. Its record lives in metadata, and belongs to the lock
// of the arena that owns it.
//
// Slots are handed out in order of rank: upwards from a random origin, wrapping round. The lowest
// available rank goes first, so a slab that is little used touches few pages.
#pragma once

#include "heap/address_map.h"
#include "heap/run.h"
#include "heap/state.h"
#include "os/list.h"

// A bit for each page of the longest slab, with the smallest pages.
struct page_set {
    uint64_t words[(size_t)MOST_SLAB_UNITS * UNIT / (4 * KIB) / 64];
};

struct slab {
    struct link link; // on a shelf while it has an available slot
    char *start;
    struct note **notes; // see note.h
    uint16_t owner;      // an arena
    uint16_t lowest;     // the first usable slot
    uint16_t count;      // of usable slots
    uint16_t origin;     // the slot of rank 0
    uint16_t available;
    uint16_t cursor;      // no lower rank is available
    uint16_t zeroed_from; // this rank and all above are as the kernel zeroed them
    uint16_t most_lent;   // since it was last trimmed
    uint16_t absent_count;
    uint8_t class;
    uint8_t units;
    uint8_t fullness; // this and the next three: see shelves.h
    bool is_due;
    bool is_called_up;
    bool is_stirred;
    bool has_filled;
    bool trimmed; // no slot has come back since its free pages were purged
    bool spared;  // or since they were found too few to split a huge page for
    bool was_purged;
    bool may_be_huge;
    struct link due_link;
    struct page_set absent; // usable, and known not to be resident
    // One for each slot, usable or not, and one for the bytes left over at the end.
    slot_state states[] __attribute__((aligned(CACHE_LINE)));
};

static inline size_t slab_state_count(const struct slab *slab) {
    return slab->units * (size_t)UNIT / size_classes[slab->class].slot_size + 1;
}

// A slab's record is aligned, which leaves room in a map entry for the index of the unit.
enum { UNIT_INDEX_MASK = CACHE_LINE - 1 };

FAST_PATH struct slab *entry_slab(map_entry entry) {
    return (struct slab *)(entry_payload(entry) & ~(size_t)UNIT_INDEX_MASK);
}

// The arena. It changes only under that arena's lock.
FAST_PATH size_t entry_owner(map_entry entry) {
    return LIKELY(entry_tag(entry) >= TAG_ARENA) ? entry_tag(entry) - TAG_ARENA
                                                 : PEEK(entry_slab(entry)->owner);
}

// In these, the unit around `address` has a slab's `entry`.

_Static_assert(UNIT_SHIFT == 16, "a unit's index, where it lies in its entry, is its offset");

FAST_PATH size_t offset_in_slab(map_entry entry, const void *address) {
    return (entry & entry_make(0, 0, UNIT_INDEX_MASK)) + (uintptr_t)address % UNIT;
}

// The offset divided by the slot size: the whole part is high, and the fraction low.
FAST_PATH struct product slot_position(map_entry entry, const void *address) {
    return multiply_wide(offset_in_slab(entry, address),
                         size_classes[entry_detail(entry)].reciprocal);
}

FAST_PATH bool is_slot_start(map_entry entry, struct product position) {
    return position.low < size_classes[entry_detail(entry)].reciprocal;
}

FAST_PATH struct slot slot_at(map_entry entry, const void *address) {
    size_t index = slot_position(entry, address).high;
    uintptr_t slab_start = (uintptr_t)address - offset_in_slab(entry, address);
    return (struct slot){(char *)slab_start + index * size_classes[entry_detail(entry)].slot_size,
                         &entry_slab(entry)->states[index]};
}

enum demand {
    DEMAND_LOW, // the slab is as short as it can be
    DEMAND_HIGH,
    DEMAND_STEADY, // its pages are worth faulting in at once
    DEMAND_DENSE,  // they will all soon be used, and may as well be huge
};

// A published slab with every slot available, on no list yet. NULL if memory is short.
struct slab *slab_create(size_t class, size_t owner, enum demand demand, uint64_t *placement);
// For an empty slab on no list. Returns whether memory went back to the system.
bool slab_destroy(struct slab *slab);

// These two need the window's lock.
void slab_publish(struct slab *slab);
// Frees the record of a slab that is no longer in the map.
void slab_forget(struct slab *slab);

// The rest needs the arena's lock.

// Also needs the lock of the new owner.
void slab_change_owner(struct slab *slab, size_t owner);
// Moves up to `wanted` slots from available to held, and returns how many.
size_t slab_take(struct slab *slab, struct slot *slots, size_t wanted, uint64_t *placement);
// Makes the leading slots that lie in this slab available, and returns how many it dealt with: at
// least one. It passes over any that is not held, as happens after two frees at one instant.
size_t slab_give(struct slab *slab, const struct slot *slots, size_t count);
