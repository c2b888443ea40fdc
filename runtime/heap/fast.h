// The common cases of malloc and free, on the default heap. Each either does the whole job, or
// changes nothing and leaves it to block.h, which also says what is wrong with a bad pointer.
#pragma once

#include "heap/cache.h"
#include "heap/lookup.h"
#include "heap/poison.h"

FAST_PATH void *make_live(struct slot slot, size_t size, size_t slot_size, unsigned marks) {
    if (LIKELY(marks & MARK_CANARY)) {
        canary_write(canary_of(slot.start, size, slot_size));
    }
    // Pairs with the acquire in verify.c, which expects the canary of a live block to be there.
    __atomic_store_n(slot.state, state_for(size, slot_size, marks), __ATOMIC_RELEASE);
    return slot.start;
}

// For a block that is no longer live. Fills `bytes` from its start, and removes its canary.
FAST_PATH void wipe(struct block block, size_t bytes, uint8_t filler) {
    order_stores(); // verify.c must not see the canary gone while the block still reads as live
    if (UNLIKELY(bytes != block.capacity) && (block.marks & MARK_CANARY)) {
        canary_erase(block_canary(block));
    }
    poison_fill(block.start, bytes, filler);
}

FAST_PATH struct wiping wipe_as_set(const struct settings *own, struct block block) {
    size_t bytes = min_size(round_down(block.capacity, MIN_ALIGNMENT), PEEK(own->wipe_bytes));
    struct wiping wiping = {bytes, PEEK(own->wipe_byte)};
    wipe(block, wiping.bytes, wiping.filler);
    return wiping;
}

FAST_PATH void *try_bin(struct cache *cache, struct bin *bin, size_t size, unsigned marks) {
    long countdown = cache->sampler.countdown - 1; // no_cache goes no further
    if (UNLIKELY(countdown < 0)) {
        return NULL;
    }
    struct slot *top = cache_top_of(cache, bin);
    if (UNLIKELY(bin_is_empty(bin, top))) {
        return NULL;
    }
    struct slot slot = *top;
    if (UNLIKELY(PEEK(*slot.state) != STATE_HELD)) {
        return NULL;
    }
    if (slot.start == NULL) {
        __builtin_unreachable(); // spares the caller a second test
    }
    cache->sampler.countdown = countdown;
    POKE(bin->top, top + 1);
    __builtin_prefetch(top[1].start, 1);
    return make_live(slot, size, bin->slot_size, marks);
}

FAST_PATH void *try_allocate(struct cache *cache, size_t size, enum family family) {
    if (LIKELY(size < PEEK(settings.canary_size_limit))) {
        return try_bin(cache, &cache->bins[class_of(size)], size, family | MARK_CANARY);
    }
    if (LIKELY(size < PEEK(settings.bare_size_limit))) {
        return try_bin(cache, &cache->bins[class_of(size)], size, family);
    }
    return NULL;
}

// 0 under options that only the slow paths serve.
FAST_PATH size_t fast_size_limit(void) {
    return PEEK(settings.canary_size_limit) | PEEK(settings.bare_size_limit);
}

// Any `alignment` at all may be passed.
FAST_PATH void *try_allocate_aligned(struct cache *cache, size_t size, size_t alignment,
                                     enum family family) {
    size_t padded = size | (alignment - 1);
    if (UNLIKELY(padded >= min_size(fast_size_limit(), MOST_SLACK / 2)) ||
        UNLIKELY(!is_power_of_two(alignment))) {
        return NULL;
    }
    struct bin *bin = &cache->bins[class_of(padded)];
    if (UNLIKELY((bin->slot_size & (alignment - 1)) != 0)) {
        return NULL;
    }
    return try_bin(cache, bin, size, family | PEEK(settings.canary_mark));
}

// The bin for a slot of this unit, or NULL if it is not one that the fast path frees.
FAST_PATH struct bin *bin_for(struct cache *cache, map_entry entry) {
    if (LIKELY(entry_tag(entry) == cache->tag)) {
        return &cache->bins[entry_detail(entry)];
    }
    bool goes_out = entry_tag(entry) >= TAG_ARENA && !is_bulky(entry) && cache != &no_cache;
    return goes_out ? &cache->bins[OUTBOUND] : NULL;
}

// In the rest, `style` is a constant, and is the one in the settings. So no other option need be
// read, unless it is FREE_CUSTOM.

// Whether `pointer`, in a slab, starts a live block that is intact and suits the style.
FAST_PATH bool find_sound(struct block *block, map_entry entry, void *pointer,
                          enum free_style style) {
    struct product position = slot_position(entry, pointer);
    if (UNLIKELY(!is_slot_start(entry, position))) {
        return false;
    }
    struct slot slot = {pointer, &entry_slab(entry)->states[position.high]};
    unsigned state = PEEK(*slot.state);
    *block = small_block(entry, slot, state);
    if (style == FREE_BARE) {
        return LIKELY(block->marks - 1 < MARK_FAMILY); // live, and without a canary
    }
    // The commonest case, in which the canary's window is simply the end of the slot.
    if (style == FREE_STANDARD && LIKELY(block->capacity <= STANDARD_POISON) &&
        LIKELY((state & ~((CANARY_BYTES - 1U) << SLACK_SHIFT | MARK_FAMILY)) == MARK_CANARY)) {
        struct canary canary = canary_at_end(pointer, block->capacity, state >> SLACK_SHIFT);
        return LIKELY(canary_matches(canary, *canary.window));
    }
    return LIKELY(block->marks & (style == FREE_STANDARD ? MARK_CANARY : MARKS)) &&
           LIKELY(block_is_intact(*block));
}

// The bin is not full.
FAST_PATH void free_into(struct bin *bin, struct slot *top, struct block block,
                         enum free_style style) {
    POKE(*block.state, STATE_HELD);
    bin_add(bin, top, (struct slot){block.start, block.state},
            style == FREE_CUSTOM ? PEEK(settings.quarantine) : style == FREE_STANDARD);
    if (style == FREE_CUSTOM) {
        wipe_as_set(&settings, block);
    } else if (style == FREE_STANDARD && LIKELY(block.capacity <= STANDARD_POISON)) {
        if (block.capacity == 0) {
            __builtin_unreachable(); // spares a test
        }
        wipe(block, block.capacity, POISON_BYTE);
    } else if (style == FREE_STANDARD) {
        wipe(block, STANDARD_POISON, POISON_BYTE);
    }
}

FAST_PATH bool try_free(struct cache *cache, void *pointer, enum free_style style) {
    map_entry entry = entry_at(unit_of(pointer));
    struct bin *bin = bin_for(cache, entry);
    if (UNLIKELY(bin == NULL)) {
        return false;
    }
    cache_announce(cache, bin); // early, and the top late, which spares a register
    struct block block;
    if (!find_sound(&block, entry, pointer, style)) {
        return false;
    }
    struct slot *top = PEEK(bin->top);
    if (UNLIKELY(bin_is_full(bin, top))) {
        return false;
    }
    free_into(bin, top, block, style);
    return true;
}

// For the default and the fast preset.
FAST_PATH bool try_usual_free(struct cache *cache, void *pointer) {
    enum free_style style = PEEK(settings.free_style);
    if (LIKELY(style == FREE_STANDARD)) {
        return try_free(cache, pointer, FREE_STANDARD);
    }
    return style == FREE_BARE && try_free(cache, pointer, FREE_BARE);
}
