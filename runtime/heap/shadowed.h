// The common cases of malloc and free beside code from `moat cc`. As in fast.h, each either does
// the whole job, or changes nothing and leaves it to block.h.
#pragma once

#include "heap/fast.h"
#include "heap/shadow.h"
#include "heap/waiting.h"

FAST_PATH void *try_allocate_shadowed(struct cache *cache, size_t size, enum family family) {
    if (size >= PEEK(settings.shadowed_size_limit) || UNLIKELY(size >= LONG_OBJECT_BYTES)) {
        return NULL;
    }
    struct bin *bin = &cache->bins[class_of(size)];
    void *start = try_bin(cache, bin, size, family | MARK_CANARY);
    if (LIKELY(start != NULL)) {
        shadow_describe_slot(start, size, bin->slot_size);
    }
    return start;
}

FAST_PATH bool find_shadowed(struct block *block, void *pointer) {
    if (PEEK(settings.shadowed_size_limit) == 0) {
        return false;
    }
    map_entry entry = entry_at(unit_of(pointer));
    return LIKELY(entry_tag(entry) >= TAG_ARENA) &&
           find_sound(block, entry, pointer, FREE_STANDARD) &&
           LIKELY(block->size < LONG_OBJECT_BYTES);
}

FAST_PATH void free_shadowed(struct block block) {
    POKE(*block.state, STATE_HELD);
    wipe(block, min_size(block.capacity, STANDARD_POISON), POISON_BYTE);
    shadow_fill_slot(block.start, block.capacity, MOAT_NO_ROOM);
    slot_set_waiting(block.state, block.capacity, 0);
}

FAST_PATH bool try_free_shadowed(void *pointer) {
    struct block block;
    bool is_found = find_shadowed(&block, pointer);
    if (is_found) {
        free_shadowed(block);
    }
    return is_found;
}
