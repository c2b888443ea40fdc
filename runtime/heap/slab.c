#include "heap/slab.h"

#include "heap/guard.h"
#include "heap/huge.h"
#include "heap/metadata.h"
#include "heap/purge.h"
#include "heap/settings.h"
#include "heap/span.h"
#include "heap/sweep.h"
#include "heap/window.h"
#include "os/pages.h"
#include "os/random.h"

// Smaller slots are cheaper to clear than to keep track of.
enum { SMALLEST_ZEROED_SLOT = 16 * 1024 };

static void publish(struct slab *slab, size_t tag) {
    address_map_set(unit_of(slab->start), slab->units,
                    entry_make(tag, slab->class, (uintptr_t)slab), 1);
}

static void lay_out(struct slab *slab, struct run run, uint64_t *placement) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = guards_usable_bytes(run) / slot_size;
    // With guards closer together than slabs are long, only the slots before the guard are used.
    size_t spacing = guard_spacing();
    size_t count = spacing != 0 ? clamp_size(spacing * page_size / slot_size, 1, end) : end;
    bool zeroed = run.state == RUN_CLEAN && slot_size >= SMALLEST_ZEROED_SLOT;

    slab->start = unit_address(run.first);
    slab->lowest = (uint32_t)(end - count);
    slab->count = (uint32_t)count;
    slab->origin = (uint32_t)(slab->lowest + random_place(placement, count));
    slab->available = slab->count;
    slab->zeroed_from = zeroed ? 0 : slab->count;
}

static void prefault(const struct slab *slab) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t start = round_down(slab->lowest * slot_size, page_size);
    size_t end = round_up((slab->lowest + slab->count) * slot_size, page_size);
    pages_populate(slab->start + start, end - start);
}

static enum pool pool_for(bool dense) {
    size_t huge_pages = guard_spacing() != 0 ? HUGE_PAGES_OFF : setting(OPTION_HUGE_PAGES);
    bool suits = huge_pages == HUGE_PAGES_AUTO && dense && huge_pages_pay();
    return suits || huge_pages == HUGE_PAGES_ON ? POOL_HUGE : POOL_PLAIN;
}

static void fault_in(const struct slab *slab, struct run run, bool dense) {
    bool fresh = run.state == RUN_CLEAN;
    if (fresh && run.pool == POOL_HUGE) {
        huge_page_touch(slab->start);
    } else if (fresh && dense) {
        huge_pages_note_missed(run.length);
    }
    // One call costs less than a fault for each page.
    if (setting(OPTION_PREFAULT) || (fresh && dense && run.pool == POOL_PLAIN)) {
        prefault(slab);
    }
}

struct slab *slab_create(size_t class, size_t tag, enum demand demand, uint64_t *placement) {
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
    lock_acquire(&window_lock);
    struct run run = span_take(pool_for(dense), units, 1, guard_spacing() == 0);
    if (run.first != 0) {
        lay_out(slab, run, placement);
        publish(slab, tag);
        purge_excess();
    }
    lock_release(&window_lock);
    if (run.first == 0) {
        metadata_free(slab);
        return NULL;
    }
    fault_in(slab, run, dense);
    return slab;
}

bool slab_destroy(struct slab *slab) {
    lock_acquire(&window_lock);
    span_give(run_at(unit_of(slab->start)));
    bool purged = purge_excess();
    lock_release(&window_lock);
    metadata_free(slab);
    return purged;
}

void slab_change_owner(struct slab *slab, size_t tag) {
    lock_acquire(&window_lock);
    publish(slab, tag);
    lock_release(&window_lock);
}

size_t slab_take(struct slab *slab, struct slot *slots, size_t wanted, uint64_t *placement) {
    if (UNLIKELY(setting(OPTION_RANDOM) == RANDOM_ORDER)) { // a batch may be too small to shuffle
        slab->origin = (uint32_t)(slab->lowest + random_below(placement, slab->count));
        slab->cursor = 0;
        slab->zeroed_from = slab->count;
    }
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t ranks_before_wrap = slab->lowest + slab->count - slab->origin;
    size_t zeroed_from = slab->zeroed_from;
    size_t rank = slab->cursor;
    struct slot *next = slots;
    struct slot *end = slots + min_size(wanted, slab->available);
    while (next != end && rank < slab->count) {
        bool wrapped = rank >= ranks_before_wrap;
        size_t index = slab->origin + rank - (wrapped ? slab->count : 0);
        size_t width = min_size((wrapped ? slab->count : ranks_before_wrap) - rank, SWEEP_WIDTH);
        slot_state held = rank >= zeroed_from ? STATE_HELD_ZEROED : STATE_HELD;
        slot_state *states = &slab->states[index];
        char *start = slab->start + index * slot_size;
        uint64_t found = sweep_available(states) & (((uint64_t)1 << width) - 1);
        for (; found != 0 && next != end; found &= found - 1) {
            size_t bit = (size_t)__builtin_ctzll(found);
            POKE(states[bit], held);
            *next++ = (struct slot){start + bit * slot_size, &states[bit]};
        }
        rank += found != 0 ? (size_t)__builtin_ctzll(found) : width;
    }
    size_t taken = (size_t)(next - slots);
    slab->cursor = (uint32_t)rank;
    slab->zeroed_from = (uint32_t)max_size(zeroed_from, rank);
    slab->available = rank < slab->count ? slab->available - (uint32_t)taken : 0;
    return taken;
}

size_t slab_give(struct slab *slab, const struct slot *slots, size_t count) {
    const slot_state *lowest = &slab->states[slab->lowest];
    size_t slot_count = slab->count;
    size_t before_origin = slab->origin - slab->lowest;
    size_t cursor = slab->cursor;
    size_t given = 0;
    size_t done = 0;
    for (; done < count; done++) {
        slot_state *state = slots[done].state;
        size_t index = ((uintptr_t)state - (uintptr_t)lowest) / sizeof *state;
        if (index >= slot_count) {
            break;
        }
        if (LIKELY(state_is_held(PEEK(*state)))) {
            POKE(*state, STATE_AVAILABLE);
            cursor =
                min_size(cursor, index - before_origin + (index < before_origin ? slot_count : 0));
            given++;
        }
    }
    slab->cursor = (uint32_t)cursor;
    slab->available += (uint32_t)given;
    slab->trimmed = false;
    return max_size(done, 1);
}

static bool purge_inside(const struct slab *slab, size_t from, size_t to) {
    lock_acquire(&window_lock);
    window_expect_sparse(run_at(unit_of(slab->start)));
    lock_release(&window_lock);
    return pages_purge(slab->start + from, to - from);
}

bool slab_trim(struct slab *slab) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = slab->lowest + slab->count;
    bool purged = false;
    for (size_t index = slab->lowest; index < end && !slab->trimmed; index++) {
        size_t from = round_up(index * slot_size, page_size);
        while (index < end && PEEK(slab->states[index]) == STATE_AVAILABLE) {
            index++;
        }
        size_t to = round_down(index * slot_size, page_size);
        purged |= from < to && purge_inside(slab, from, to);
    }
    slab->trimmed = true;
    return purged;
}
