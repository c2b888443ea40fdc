// A second view of the address map, shaped for the libc guard: one formula, with nothing to unpack
// and no branch on the kind of block. It may give too little room, and then room_at must be asked.
//
//   distance = last - address
//   index    = distance * reciprocal >> BOUND_SHIFT      counts a slab's slots from its end
//   room     = distance - index * slot_size - slack
//
// For a large block, `last` is its end, the reciprocal is 0, and the state is always live. Any
// other unit is all zeros, and so finds a state that is not live.
//
// Only a stale pointer can meet an entry as it changes. Any mix of old and new fields then reads
// mapped memory, because the shift bounds the index, and so much comes before every record.
#pragma once

#include "heap/metadata.h"
#include "heap/slab.h"

enum { BOUND_SHIFT = 50 };

_Static_assert(sizeof(slot_state) << (64 - BOUND_SHIFT) <= READABLE_BEFORE_A_RECORD, "any index");

struct bound {
    uintptr_t last;
    uint64_t reciprocal;
    size_t slot_size;
    ptrdiff_t states; // where index 0 is, counted in states from the start of the table
};

struct bounds {
    size_t unit_count; // 0 with check_libc=off
    struct bound *table;
};

INTERNAL struct bounds bounds;

// The acquires here pair with the releases in bounds.c.
FAST_PATH bool bounds_cover(size_t unit) {
    return unit < __atomic_load_n(&bounds.unit_count, __ATOMIC_ACQUIRE);
}

// For a unit that is covered. False if there is no live block to be seen; otherwise no more than
// the room, and perhaps negative. The loads from the entry are plain, so that they can be operands.
FAST_PATH bool bounds_find(const void *address, size_t unit, ptrdiff_t *room) {
    const struct bound *table = __atomic_load_n(&bounds.table, __ATOMIC_ACQUIRE);
    const struct bound *bound = &table[unit];
    size_t distance = bound->last - (uintptr_t)address;
    size_t index = distance * bound->reciprocal >> BOUND_SHIFT;
    size_t to_slot_end = distance - index * bound->slot_size;
    // An old table may turn to zeros at any time. If `states` is read last, that finds no live
    // state.
    __asm__("" : "+r"(bound) : "r"(to_slot_end));
    size_t state = PEEK(((const slot_state *)table)[bound->states - (ptrdiff_t)index]);
    *room = (ptrdiff_t)(to_slot_end - (state >> SLACK_SHIFT));
    return state_is_live((unsigned)state);
}

// The rest need the window's lock. For a large block's own units, a stash's will do.

// Moves the table to `table`, which is zeroed and as long as the address map is about to be.
void bounds_grow(struct bound *table);
// After the address map has grown, and after check_libc has changed.
void bounds_publish(void);

void bounds_clear(size_t first, size_t count);
void bounds_set_slab(const struct slab *slab);
// For a large block that had `old_size` bytes at the same place, or 0.
void bounds_set_large(const char *start, size_t old_size, size_t size);
