#include "inspect/reclaim.h"

#include "heap/poison_check.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/state_masks.h"
#include "heap/waiting.h"
#include "heap/window.h"

enum {
    SLABS_IN_A_STEP = 128, // about a millisecond's work
    BATCH_SLOTS = 2 * MASK_WIDTH,
};

// A protected heap cannot have its poison checked.
static bool is_open(size_t unit) {
    return !is_protected(private_heap(unit_records[unit].pool));
}

static bool is_clear(size_t first, const void *context) {
    const struct verdict *verdict = context;
    return first < verdict->unit_count && verdict->map_of[first] == RUN_MAP && is_open(first);
}

void reclaim_runs(const struct verdict *verdict) {
    private_heaps_hold();
    lock_acquire(&window_lock);
    danglers_replace(verdict->danglers, verdict->dangler_count);
    waiting_release_runs(is_clear, verdict);
    purge_excess(POOL_PLAIN);
    lock_release(&window_lock);
    private_heaps_let_go();
}

// The pointer that keeps a slot waiting may be in use. A damaged slot stays held for good.
static void check_kept(struct slot slot, size_t slot_size) {
    // Pairs with the release in slot_set_waiting.
    slot_state state = __atomic_load_n(slot.state, __ATOMIC_ACQUIRE);
    if (unreported_damage == NULL && !slot_poison_is_intact(slot.start, slot_size, state)) {
        POKE(*slot.state, STATE_HELD);
    }
}

// The slab may go with the last slot that is given, so a batch is given only when another slot
// is in hand.
static void reclaim_slab(struct slab *slab, const uint64_t *map) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = (size_t)slab->lowest + slab->count;
    struct slot slots[BATCH_SLOTS];
    size_t count = 0;
    for (size_t index = slab->lowest; index < end; index += MASK_WIDTH) {
        uint32_t mask = mask_waiting(&slab->states[index]) & mask_first(end - index);
        for (; mask != 0; mask &= mask - 1) {
            size_t place = index + (size_t)__builtin_ctz(mask);
            struct slot slot = {slab->start + place * slot_size, &slab->states[place]};
            if (!map_has(map, place * slot_size)) {
                check_kept(slot, slot_size);
                continue;
            }
            if (count == BATCH_SLOTS) {
                arenas_give(slots, count);
                count = 0;
            }
            POKE(*slot.state, PEEK(*slot.state) ^ (STATE_WAITING ^ STATE_HELD));
            slots[count++] = slot;
        }
    }
    arenas_give(slots, count);
}

// A slab that had a waiting slot at the scan is still there, unless its heap has been destroyed.
static struct slab *slab_to_reclaim(size_t unit) {
    lock_acquire(&window_lock);
    bool is_there = !waiting_was_forgotten(unit) && is_open(unit);
    lock_release(&window_lock);
    return is_there ? entry_slab(entry_at(unit)) : NULL;
}

size_t reclaim_slots(const struct verdict *verdict, size_t unit) {
    private_heaps_hold();
    for (size_t slabs = 0; unit < verdict->unit_count;) {
        uint32_t map = verdict->map_of[unit];
        struct slab *slab = map >= FIRST_OWN_MAP ? slab_to_reclaim(unit) : NULL;
        if (slab != NULL && slabs++ == SLABS_IN_A_STEP) {
            break;
        }
        unit = slab != NULL ? unit_of(slab->start) + slab->units : unit + 1;
        if (slab != NULL) {
            reclaim_slab(slab, verdict->words + verdict->map_of[unit_of(slab->start)]);
        }
    }
    private_heaps_let_go();
    return unit;
}
