// The heap's blocks in order of address, for the work of a scan.
#pragma once

#include "heap/lookup.h"

// How many blocks start in a unit, or could: a slab's slots count with its first unit.
static inline size_t places_in_unit(size_t unit) {
    map_entry entry = entry_at(unit);
    if (is_slab(entry)) {
        return entry_slab(entry)->start == unit_address(unit) ? slab_state_count(entry_slab(entry))
                                                              : 0;
    }
    return entry_tag(entry) == TAG_LARGE || entry_tag(entry) == TAG_SAMPLED;
}

FAST_PATH struct block block_in_place(size_t unit, size_t index) {
    map_entry entry = entry_at(unit);
    if (!is_slab(entry)) {
        return block_at(unit_address(unit));
    }
    struct slab *slab = entry_slab(entry);
    struct slot slot = {slab->start + index * size_classes[slab->class].slot_size,
                        &slab->states[index]};
    return small_block(entry, slot, *slot.state);
}

// Places are numbered from 0, in order of address.
struct cursor_over_blocks {
    size_t unit;
    size_t index;
    size_t places; // in the unit
    size_t passed; // places so far, so one more than the block's number
    struct block block;
};

// Moves to the next live block. It starts from all zeros.
FAST_PATH bool next_live_block(struct cursor_over_blocks *cursor) {
    do {
        while (UNLIKELY(cursor->index == cursor->places)) {
            if (++cursor->unit >= address_map.unit_count) {
                return false;
            }
            cursor->index = 0;
            cursor->places = places_in_unit(cursor->unit);
        }
        cursor->passed++;
        cursor->block = block_in_place(cursor->unit, cursor->index++);
    } while (cursor->block.status != BLOCK_LIVE);
    return true;
}

static inline size_t count_places(void) {
    size_t count = 0;
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        count += places_in_unit(unit);
    }
    return count;
}

// A word points to a block if it points anywhere into it, or just past its end.
FAST_PATH bool points_to(uintptr_t value, struct block block) {
    return (value & ~tag_mask) - (uintptr_t)block.start <= block.size;
}
