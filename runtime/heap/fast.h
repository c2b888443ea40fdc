// The common cases of malloc and free. Each either does the whole job, or changes nothing and
// leaves it to block.h, which also says what is wrong with a bad pointer.
#pragma once

#include "heap/cache.h"
#include "heap/lookup.h"
#include "heap/poison.h"

FAST_PATH void *make_live(struct slot slot, size_t size, size_t slot_size, enum family family) {
    unsigned canary_mark = PEEK(settings.canary_mark);
    if (LIKELY(canary_mark)) {
        canary_write(canary_of(slot.start, size, slot_size));
    }
    // Pairs with the acquire in verify.c, which expects the canary of a live block to be there.
    __atomic_store_n(slot.state, state_for(size, slot_size, canary_mark | family),
                     __ATOMIC_RELEASE);
    return slot.start;
}

// For a block that is no longer live.
FAST_PATH void wipe(struct block block, size_t bytes) {
    order_stores(); // verify.c must not see the canary gone while the block still reads as live
    size_t filled = min_size(bytes, PEEK(settings.wipe_bytes));
    if (UNLIKELY(filled != block.capacity) && (block.marks & MARK_CANARY)) {
        canary_erase(block_canary(block));
    }
    poison_fill(block.start, filled);
}

FAST_PATH void *try_allocate(struct cache *cache, size_t size, enum family family) {
    if (UNLIKELY(size >= PEEK(settings.fast_size_limit))) {
        return NULL;
    }
    struct bin *bin = &cache->bins[class_of(size)];
    struct slot *top = bin->top;
    if (UNLIKELY(top == bin->bottom) || UNLIKELY(PEEK(*top->state) != STATE_HELD)) {
        return NULL;
    }
    if (top->start == NULL) {
        __builtin_unreachable(); // spares the caller a second test
    }
    bin->top = top + 1;
    return make_live(*top, size, bin->slot_size, family);
}

FAST_PATH bool try_free(struct cache *cache, void *pointer) {
    map_entry entry = entry_at(unit_of(pointer));
    struct bin *bin = &cache->bins[entry_detail(entry)];
    if (UNLIKELY(entry_tag(entry) != cache->tag)) {
        if (entry_tag(entry) < TAG_ARENA || is_bulky(entry)) {
            return false;
        }
        bin = &cache->bins[OUTBOUND];
    }
    struct slot slot = {pointer, slot_state_at(entry, pointer)};
    unsigned state = PEEK(*slot.state);
    struct block block = small_block(entry, slot, state);
    if (UNLIKELY(!is_slot_start(entry, pointer)) || UNLIKELY(!(state & PEEK(settings.fast_marks))) ||
        UNLIKELY(bin->top == bin->limit) || UNLIKELY(!block_is_intact(block))) {
        return false;
    }
    POKE(*slot.state, STATE_HELD);
    bin_add(bin, slot);
    wipe(block, block.capacity);
    return true;
}
