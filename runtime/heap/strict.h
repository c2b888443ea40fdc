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
    if (size >= PEEK(settings.strict_size_limit) || UNLIKELY(cache->sampler.countdown <= 0)) {
        return NULL;
    }
    struct bin *bin = &cache->bins[class_of(size)];
    struct slot *top = cache_top_of(cache, bin);
    if (UNLIKELY(!bin_offers_a_choice(bin, top))) {
        return NULL;
    }
    struct slot slot = *top;
    slot_state state = PEEK(*slot.state);
    if (state != STATE_HELD && (state != (STATE_HELD | WHOLLY_POISONED << WIPING_SHIFT) ||
                                !holds_only(slot.start, bin->slot_size, POISON_BYTE))) {
        return NULL;
    }
    cache->sampler.countdown--;
    POKE(bin->top, top + 1);
    bin_choose(bin, top + 1, &cache->placement); // now, so that the next call need not wait for it
    poison_fill(slot.start, round_up(size, sizeof(vector)), 0);
    return make_live(slot, size, bin->slot_size, family | MARK_CANARY);
}

// Whether `pointer` starts an intact block of `family` that the fast paths may free.
FAST_PATH bool find_strictly(struct block *block, void *pointer, enum family family) {
    map_entry entry = entry_at(unit_of(pointer));
    return PEEK(settings.strict_size_limit) != 0 && LIKELY(entry_tag(entry) >= TAG_ARENA) &&
           find_sound(block, entry, pointer, FREE_STANDARD) &&
           LIKELY((block->marks & MARK_FAMILY) == family);
}

// False if another thread has just freed it.
FAST_PATH bool free_strictly(struct block block) {
    if (UNLIKELY(!block_change_state(&settings, block, STATE_HELD))) {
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

// For the claim of free or delete.
FAST_PATH bool try_free_strictly(void *pointer, struct claim claim) {
    struct block block;
    return find_strictly(&block, pointer, claim.family) &&
           LIKELY(claim.size == SIZE_UNKNOWN || claim.size == block.size) && free_strictly(block);
}
