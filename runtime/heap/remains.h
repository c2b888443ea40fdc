// What the map entries of a freed large block keep, until its units are used again. Each entry
// stands by itself, because any of the others may have been overwritten.
#pragma once

#include "heap/address_map.h"
#include "heap/state.h"

enum { UNITS_BACK_BITS = 12, REMAINS_SIZE_SHIFT = UNITS_BACK_BITS + WIPING_CODE_BITS };
#define LARGEST_REMAINS (((size_t)1 << (48 - REMAINS_SIZE_SHIFT)) - 1)

struct remains {
    bool is_known;
    size_t size;
    size_t wiping_code;
    size_t units_back; // to the block's first
};

// Needs the window's lock, or a stash's.
static inline void remains_publish(size_t first, size_t length, size_t size, size_t wiping_code) {
    if (size > LARGEST_REMAINS || length >> UNITS_BACK_BITS != 0) {
        address_map_set(first, length, TAG_FREED, 0);
        return;
    }
    size_t payload = size << REMAINS_SIZE_SHIFT | wiping_code << UNITS_BACK_BITS;
    address_map_set(first, length, entry_make(TAG_FREED, FREED_LARGE, payload), 1);
}

static inline struct remains remains_of(map_entry entry) {
    if (entry_tag(entry) != TAG_FREED || entry_detail(entry) != FREED_LARGE) {
        return (struct remains){0};
    }
    size_t payload = entry_payload(entry);
    return (struct remains){true, payload >> REMAINS_SIZE_SHIFT,
                            (payload >> UNITS_BACK_BITS) % (1 << WIPING_CODE_BITS),
                            payload % (1 << UNITS_BACK_BITS)};
}
