// The common cases of malloc and free under trace=alloc. As in fast.h, each either does the whole
// job, or changes nothing and leaves it to block.h.
#pragma once

#include "heap/fast.h"
#include "heap/note.h"

FAST_PATH void *try_allocate_traced(struct cache *cache, size_t size, enum family family,
                                    size_t argument, struct call call) {
    void *start = size < PEEK(settings.traced_size_limit)
                      ? try_bin(cache, &cache->bins[class_of(size)], size, family | MARK_CANARY)
                      : NULL;
    if (start != NULL) {
        note_allocation(block_at(start), &settings, &(struct origin){call, argument, FULL_WEIGHT});
    }
    return start;
}

FAST_PATH bool try_free_traced(struct cache *cache, void *pointer) {
    map_entry entry = entry_at(unit_of(pointer));
    if (PEEK(settings.traced_size_limit) == 0 || entry_tag(entry) != TAG_SLOW_SLAB ||
        entry_owner(entry) != cache->arena) {
        return false;
    }
    struct bin *bin = &cache->bins[entry_detail(entry)];
    struct slot *top = cache_top_of(cache, bin);
    struct block block;
    if (UNLIKELY(bin_is_full(bin, top)) || !find_sound(&block, entry, pointer, FREE_STANDARD)) {
        return false;
    }
    free_into(bin, top, block, FREE_CUSTOM);
    note_allocation(block, &settings, NULL);
    return true;
}
