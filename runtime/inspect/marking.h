// Finds the blocks that the program can reach, as the work of a scan. Time and memory are linear in
// the heap, and nothing recurses.
#pragma once

#include "inspect/blocks.h"
#include "inspect/words.h"

enum mark { MARK_UNREACHED, MARK_REACHED, MARK_FIRST_SPARE };

struct marking {
    struct word_visitor visitor;
    size_t places;
    uint32_t *first_numbers; // by unit: the number of its slab's first place, or of its block
    uint8_t *marks;          // by number
    uintptr_t *pending;      // blocks that are reached, and have yet to be read
    size_t pending_count;
};

// 0 or an errno value.
int marking_run(struct marking *marking, struct scan *scan);

// Whether a word points to a live block, and if so which.
FAST_PATH bool marking_find(const struct marking *marking, uintptr_t value, struct block *block,
                            size_t *number) {
    size_t unit = unit_of((const void *)value);
    if (unit >= address_map.unit_count) {
        return false;
    }
    *block = block_at(untagged((const void *)value));
    if (block->status != BLOCK_LIVE || !points_to(value, *block)) {
        return false;
    }
    *number =
        marking->first_numbers[unit] +
        (block->state != NULL ? (size_t)(block->state - entry_slab(block->entry)->states) : 0);
    return true;
}
