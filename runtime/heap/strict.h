// The common cases of malloc and free under preset=strict. As in fast.h, each either does the whole
// job, or changes nothing and leaves it to block.h.
#pragma once

#include "heap/block.h"
#include "heap/fast.h"
#include "heap/poison_check.h"
#include "heap/waiting.h"

enum { SHUFFLED_REACH = 3 * KIB }; // about a batch of small slots

// The block is zeroed.
FAST_PATH void *try_allocate_strictly(struct cache *cache, size_t size, enum family family) {
    if (size >= PEEK(settings.strict_size_limit)) {
        return NULL;
    }
    struct bin *bin = &cache->bins[class_of(size)];
    if (UNLIKELY(!bin_offers_a_choice(bin)) || UNLIKELY(cache->sampler.countdown <= 0)) {
        return NULL;
    }
    struct slot *chosen = bin->top + random_below(&cache->placement, bin_ready_count(bin));
    struct slot slot = *chosen;
    slot_state state = PEEK(*slot.state);
    if (state != STATE_HELD && (state != (STATE_HELD | WHOLLY_POISONED << WIPING_SHIFT) ||
                                !holds_only(slot.start, bin->slot_size, POISON_BYTE))) {
        return NULL;
    }
    cache->sampler.countdown--;
    *chosen = *bin->top++;
    poison_fill(slot.start, round_up(size, sizeof(vector)), 0);
    return make_live(slot, size, bin->slot_size, family | MARK_CANARY);
}

// For the claim of free or delete.
FAST_PATH bool try_free_strictly(void *pointer, struct claim claim) {
    map_entry entry = entry_at(unit_of(pointer));
    struct block block;
    if (PEEK(settings.strict_size_limit) == 0 || UNLIKELY(entry_tag(entry) < TAG_ARENA) ||
        !find_sound(&block, entry, pointer, FREE_STANDARD) ||
        UNLIKELY((block.marks & MARK_FAMILY) != claim.family) ||
        UNLIKELY(claim.size != SIZE_UNKNOWN && claim.size != block.size) ||
        UNLIKELY(!block_change_state(&settings, block, STATE_HELD))) {
        return false;
    }
    // Blocks are often freed in the order of their birth, or its reverse. The processor would see
    // that by itself if each batch had not been shuffled.
    __builtin_prefetch(block.start - SHUFFLED_REACH, 1);
    __builtin_prefetch(block.start + SHUFFLED_REACH, 1);
    wipe(block, block.capacity, POISON_BYTE);
    slot_set_waiting(block.state, block.capacity, WHOLLY_POISONED);
    return true;
}
