#include "heap/slab.h"

#include "heap/bounds.h"
#include "heap/guard.h"
#include "heap/huge.h"
#include "heap/metadata.h"
#include "heap/note.h"
#include "heap/poison_check.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/slab_pages.h"
#include "heap/span.h"
#include "heap/state_masks.h"
#include "heap/window.h"
#include "os/pages.h"
#include "os/random.h"

// Smaller slots are cheaper to clear than to keep track of.
enum { SMALLEST_ZEROED_SLOT = 16 * 1024 };
// For random=order, a smaller batch starts at a random place too.
enum { FEWEST_TO_SHUFFLE = 16 };

void slab_publish(struct slab *slab) {
    bool slow = slab->notes != NULL || slab->owner >= FIRST_PRIVATE;
    size_t tag = slow ? TAG_SLOW_SLAB : TAG_ARENA + (size_t)slab->owner;
    address_map_set(unit_of(slab->start), slab->units,
                    entry_make(tag, slab->class, (uintptr_t)slab), 1);
    bounds_set_slab(slab);
}

static void lay_out(struct slab *slab, struct run run, uint64_t *placement) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = guards_usable_bytes(run) / slot_size;
    // With guards closer together than slabs are long, only the slots before the guard are used.
    const struct settings *own = settings_of(slab->owner);
    size_t spacing = guard_spacing(own);
    size_t count = spacing != 0 ? clamp_size(spacing * page_size / slot_size, 1, end) : end;
    bool zeroed = run.state == RUN_CLEAN && slot_size >= SMALLEST_ZEROED_SLOT;

    slab->start = unit_address(run.first);
    slab->lowest = (uint16_t)(end - count);
    slab->count = (uint16_t)count;
    slab->origin = (uint16_t)(slab->lowest + random_place(own, placement, count));
    slab->available = slab->count;
    slab->zeroed_from = zeroed ? 0 : slab->count;
}

static void prefault(const struct slab *slab, bool has_fresh_small_pages) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t start = round_down(slab->lowest * slot_size, page_size);
    size_t end = round_up((slab->lowest + slab->count) * slot_size, page_size);
    (has_fresh_small_pages ? small_pages_populate : pages_populate)(slab->start + start,
                                                                    end - start);
}

static enum pool pool_for(size_t owner, bool dense) {
    if (owner >= FIRST_PRIVATE) {
        return (enum pool)owner;
    }
    size_t huge_pages = huge_pages_in_force();
    bool suits = huge_pages == HUGE_PAGES_ON || (huge_pages == HUGE_PAGES_AUTO && dense);
    return suits ? POOL_HUGE : POOL_PLAIN;
}

static void fault_in(struct slab *slab, struct run run, enum demand demand) {
    bool dense = demand == DEMAND_DENSE;
    bool fresh = run.state == RUN_CLEAN;
    if (fresh && run.pool == POOL_HUGE) {
        huge_page_touch(slab->start);
    } else if (fresh && dense && run.pool == POOL_PLAIN) {
        huge_pages_note_missed(run.length);
    }
    const struct settings *own = settings_of(run.pool);
    // One call costs less than a fault for each page.
    bool is_steady = fresh && demand >= DEMAND_STEADY && run.pool != POOL_HUGE;
    bool populates = option_of(own, OPTION_PREFAULT) || is_steady;
    if (populates) {
        prefault(slab, is_steady);
    }
    slab->may_be_huge = run.pool == POOL_HUGE;
    slab_pages_start(slab, fresh && !populates && !slab->may_be_huge &&
                               option_of(own, OPTION_HUGE_PAGES) != HUGE_PAGES_ON);
}

struct slab *slab_create(size_t class, size_t owner, enum demand demand, uint64_t *placement) {
    bool dense = demand == DEMAND_DENSE;
    size_t shortest = units_for(size_classes[class].slot_size + page_size); // a slot and a guard
    size_t units = demand == DEMAND_LOW ? shortest : size_classes[class].slab_units;
    size_t states = units * UNIT / size_classes[class].slot_size + 1;
    struct slab *slab = metadata_allocate(sizeof *slab + states * sizeof(slot_state));
    if (slab == NULL) {
        return NULL;
    }
    slab->class = (uint8_t)class;
    slab->units = (uint8_t)units;
    POKE(slab->owner, (uint16_t)owner);
    bool either_pool = owner < FIRST_PRIVATE && guard_spacing(&settings) == 0;
    lock_acquire(&window_lock);
    struct run run = span_take(pool_for(owner, dense), units, 1, either_pool);
    if (run.first != 0) {
        lay_out(slab, run, placement);
        slab_publish(slab);
        purge_excess(owner);
    }
    lock_release(&window_lock);
    if (run.first == 0) {
        metadata_free(slab);
        return NULL;
    }
    fault_in(slab, run, demand);
    return slab;
}

void slab_forget(struct slab *slab) {
    notes_release(slab);
    metadata_free(slab);
}

bool slab_destroy(struct slab *slab) {
    size_t owner = slab->owner;
    if (is_careful(settings_of(owner)) && !slab_poison_is_intact(slab)) {
        return false;
    }
    lock_acquire(&window_lock);
    span_give(run_at(unit_of(slab->start)));
    slab_forget(slab);
    bool purged = purge_excess(owner);
    lock_release(&window_lock);
    return purged;
}

void slab_change_owner(struct slab *slab, size_t owner) {
    lock_acquire(&window_lock);
    POKE(slab->owner, (uint16_t)owner);
    slab_publish(slab);
    lock_release(&window_lock);
}

size_t slab_take(struct slab *slab, struct slot *slots, size_t wanted, uint64_t *placement) {
    if (UNLIKELY(option_of(settings_of(slab->owner), OPTION_RANDOM) == RANDOM_ORDER) &&
        wanted < FEWEST_TO_SHUFFLE) {
        slab->origin = (uint16_t)(slab->lowest + random_below(placement, slab->count));
        slab->cursor = 0;
        slab->zeroed_from = slab->count;
    }
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t ranks_before_wrap = (size_t)slab->lowest + slab->count - slab->origin;
    size_t zeroed_from = slab->zeroed_from;
    size_t rank = slab->cursor;
    struct slot *next = slots;
    struct slot *end = slots + min_size(wanted, slab->available);
    while (next != end && rank < slab->count) {
        bool wrapped = rank >= ranks_before_wrap;
        size_t index = slab->origin + rank - (wrapped ? slab->count : 0);
        size_t width = min_size((wrapped ? slab->count : ranks_before_wrap) - rank, MASK_WIDTH);
        slot_state held = rank >= zeroed_from ? STATE_HELD_ZEROED : STATE_HELD;
        slot_state *states = &slab->states[index];
        char *start = slab->start + index * slot_size;
        uint64_t found = mask_available(states) & mask_first(width);
        for (; found != 0 && next != end; found &= found - 1) {
            size_t bit = (size_t)__builtin_ctzll(found);
            POKE(states[bit], PEEK(states[bit]) | held);
            *next++ = (struct slot){start + bit * slot_size, &states[bit]};
        }
        rank += found != 0 ? (size_t)__builtin_ctzll(found) : width;
    }
    size_t taken = (size_t)(next - slots);
    slab->cursor = (uint16_t)rank;
    slab->zeroed_from = (uint16_t)max_size(zeroed_from, rank);
    slab->available = rank < slab->count ? (uint16_t)(slab->available - taken) : 0;
    return taken;
}

size_t slab_give(struct slab *slab, const struct slot *slots, size_t count) {
    uintptr_t lowest = (uintptr_t)&slab->states[slab->lowest];
    uintptr_t origin = (uintptr_t)&slab->states[slab->origin];
    size_t state_bytes = slab->count * sizeof(slot_state);
    size_t nearest = SIZE_MAX; // from the origin; what lies before that counts as very far
    size_t passed_over = 0;
    size_t done = 0;
    for (; done < count && (uintptr_t)slots[done].state - lowest < state_bytes; done++) {
        slot_state *state = slots[done].state;
        slot_state found = PEEK(*state);
        if (LIKELY(found == STATE_HELD)) {
            POKE(*state, STATE_AVAILABLE);
        } else if (state_is_held(found)) {
            POKE(*state, found & (slot_state)~STATE_KIND);
        } else {
            passed_over++;
            continue;
        }
        nearest = min_size(nearest, (uintptr_t)state - origin);
    }
    size_t rank = (nearest < state_bytes ? nearest : nearest + state_bytes) / sizeof(slot_state);
    slab->cursor = (uint16_t)min_size(slab->cursor, rank);
    slab->available = (uint16_t)(slab->available + done - passed_over);
    slab->trimmed = false;
    slab->spared = false;
    return max_size(done, 1);
}
