// One word for each unit of the heap's window, which says what is there.
//
//   tag (bits 0-7)   detail (8-15)   payload (16-63)
//   TAG_ARENA + n    size class      the slab's record | the unit's index in the slab
//   TAG_SLOW_SLAB    the same, for a slab that has notes or is private: free takes the full path
//   TAG_LARGE        marks           the requested size
//   TAG_SAMPLED      marks, or 0     the requested size | the block's offset in its run
//   TAG_LARGE_REST                   units back to the block's first
//   TAG_FREED        enum freed      struct remains, or with FREED_UNMAPPED, units back
//
// Anyone may read at any time; writers hold the window's lock, or a stash's. An entry is one word,
// so a reader never sees a mix of two. The table grows by being copied, and old copies stay mapped.
#pragma once

#include "heap/size_class.h"
#include "os/tags.h"

typedef uint64_t map_entry;

enum tag {
    TAG_FOREIGN, // not mapped by the heap
    TAG_UNUSED,
    TAG_FREED,
    TAG_LARGE,
    TAG_LARGE_REST,
    TAG_SAMPLED,
    TAG_SLOW_SLAB,
    TAG_ARENA,
};

enum freed { FREED_UNKNOWN, FREED_LARGE, FREED_UNMAPPED, FREED_WITH_HEAP };

struct address_map {
    uintptr_t base;
    size_t unit_count;
    map_entry *entries;
} __attribute__((aligned(CACHE_LINE)));

INTERNAL struct address_map address_map;

FAST_PATH map_entry entry_make(size_t tag, size_t detail, size_t payload) {
    return tag | detail << 8 | payload << 16;
}

FAST_PATH size_t entry_tag(map_entry entry) {
    return entry & 0xFF;
}

FAST_PATH size_t entry_detail(map_entry entry) {
    return entry >> 8 & 0xFF;
}

FAST_PATH size_t entry_payload(map_entry entry) {
    return entry >> 16;
}

FAST_PATH bool is_slab(map_entry entry) {
    return entry_tag(entry) >= TAG_SLOW_SLAB;
}

FAST_PATH size_t unit_of(const void *address) {
    return ((uintptr_t)untagged(address) - address_map.base) >> UNIT_SHIFT;
}

FAST_PATH char *unit_address(size_t unit) {
    return (char *)(address_map.base + (unit << UNIT_SHIFT));
}

// The three acquires pair with the releases in address_map_grow and address_map_set.
FAST_PATH map_entry entry_at(size_t unit) {
    if (UNLIKELY(unit >= __atomic_load_n(&address_map.unit_count, __ATOMIC_ACQUIRE))) {
        return TAG_FOREIGN;
    }
    const map_entry *entries = __atomic_load_n(&address_map.entries, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&entries[unit], __ATOMIC_ACQUIRE);
}

// Moves the table to `entries`, which is zeroed and has room for `unit_count`.
void address_map_grow(map_entry *entries, size_t unit_count);

// Replaces one entry, unless it is no longer `expected`. Leaves the bounds.
bool address_map_exchange(size_t unit, map_entry expected, map_entry entry);

// Sets `count` entries. Each has a payload greater by `payload_step` than the one before.
// Units that become free or foreign lose their bounds; for the others, the caller sets those.
void address_map_set(size_t first, size_t count, map_entry entry, size_t payload_step);
