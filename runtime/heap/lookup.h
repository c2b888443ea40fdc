// From any address to the block around it: no lock, no system call, safe in a signal handler.
#pragma once

#include "heap/canary.h"
#include "heap/slab.h"

enum block_status { BLOCK_FOREIGN, BLOCK_UNUSED, BLOCK_FREED, BLOCK_LIVE };

struct block {
    enum block_status status;
    char *start;       // of the slot or run. Freed runs are forgotten: there, the nearest candidate
    map_entry entry;   // of the address's unit, or of a large block's first
    slot_state *state; // NULL unless it is in a slab
    // Only of a live block:
    size_t size;
    size_t capacity; // what its canary is placed by
    unsigned marks;
};

FAST_PATH struct block small_block(map_entry entry, struct slot slot, unsigned state) {
    size_t slot_size = size_classes[entry_detail(entry)].slot_size;
    return (struct block){
        .status = state_is_live(state) ? BLOCK_LIVE : BLOCK_FREED,
        .start = slot.start,
        .entry = entry,
        .state = slot.state,
        .size = state_block_size(state, slot_size),
        .capacity = slot_size,
        .marks = state & MARKS,
    };
}

// A large block always has room for a whole canary.
FAST_PATH struct block large_block(size_t first_unit, map_entry entry) {
    return (struct block){
        .status = BLOCK_LIVE,
        .start = unit_address(first_unit),
        .entry = entry,
        .size = entry_payload(entry),
        .capacity = entry_payload(entry) + CANARY_BYTES,
        .marks = (unsigned)entry_detail(entry),
    };
}

enum {
    SAMPLED_OFFSET_BITS = 18,
    SAMPLED_EDGE_ALIGNMENT = 4096, // every page ends at a multiple of this
};

FAST_PATH map_entry sampled_entry(size_t marks, size_t size, size_t offset) {
    return entry_make(TAG_SAMPLED, marks, size << SAMPLED_OFFSET_BITS | offset);
}

FAST_PATH size_t sampled_offset(map_entry entry) {
    return entry_payload(entry) % ((size_t)1 << SAMPLED_OFFSET_BITS);
}

// Its canary stops at the end of the page. Its size is known even when it is freed.
FAST_PATH struct block sampled_block(size_t first_unit, map_entry entry) {
    size_t offset = sampled_offset(entry);
    size_t size = entry_payload(entry) >> SAMPLED_OFFSET_BITS;
    return (struct block){
        .status = entry_detail(entry) != 0 ? BLOCK_LIVE : BLOCK_FREED,
        .start = unit_address(first_unit) + offset,
        .entry = entry,
        .size = size,
        .capacity =
            min_size(size + CANARY_BYTES, round_up(offset + size, SAMPLED_EDGE_ALIGNMENT) - offset),
        .marks = (unsigned)entry_detail(entry),
    };
}

FAST_PATH bool is_sampled(struct block block) {
    return entry_tag(block.entry) == TAG_SAMPLED;
}

// For a block that is not in a slab.
FAST_PATH size_t first_unit_of(struct block block) {
    return unit_of(block.start - (is_sampled(block) ? sampled_offset(block.entry) : 0));
}

// An address in a slot's spare bytes, one past the block's end among them, belongs to that block.
FAST_PATH struct block block_at(const void *address) {
    size_t unit = unit_of(address);
    map_entry entry = entry_at(unit);
    if (LIKELY(is_slab(entry))) {
        struct slot slot = slot_at(entry, address);
        return small_block(entry, slot, PEEK(*slot.state));
    }
    if (entry_tag(entry) == TAG_FOREIGN || entry_tag(entry) == TAG_UNUSED) {
        return (struct block){.status = entry == TAG_FOREIGN ? BLOCK_FOREIGN : BLOCK_UNUSED};
    }
    if (entry_tag(entry) == TAG_LARGE_REST) {
        unit -= entry_payload(entry);
        entry = entry_at(unit);
    }
    if (entry_tag(entry) == TAG_LARGE) {
        return large_block(unit, entry);
    }
    if (entry_tag(entry) == TAG_SAMPLED) {
        return sampled_block(unit, entry);
    }
    return (struct block){.status = BLOCK_FREED,
                          .start = (char *)round_down((uintptr_t)address, MIN_ALIGNMENT)};
}

FAST_PATH bool is_start_of_live(struct block block, const void *address) {
    return block.status == BLOCK_LIVE && block.start == address;
}

// Bytes from `address` to the end of its live block; 0 elsewhere in the heap; SIZE_MAX outside it.
FAST_PATH size_t room_at(const void *address) {
    struct block block = block_at(address);
    if (block.status != BLOCK_LIVE) {
        return block.status == BLOCK_FOREIGN ? SIZE_MAX : 0;
    }
    return excess_over(block.size, (uintptr_t)address - (uintptr_t)block.start);
}

FAST_PATH struct canary block_canary(struct block block) {
    return canary_of(block.start, block.size, block.capacity);
}

// True also of a block that has no canary.
FAST_PATH bool block_is_intact(struct block block) {
    if (!(block.marks & MARK_CANARY)) {
        return true;
    }
    struct canary canary = block_canary(block);
    return canary_matches(canary, *canary.window);
}
