#include "heap/purge.h"

#include "heap/huge.h"
#include "heap/metadata.h"
#include "heap/quarantine.h"
#include "heap/region.h"
#include "heap/reserve.h"
#include "heap/shadow.h"
#include "heap/stash.h"
#include "heap/tables.h"
#include "heap/waiting.h"
#include "heap/window.h"
#include "os/pages.h"

// A free run this long is unmapped, which also returns its address space and its page tables.
enum { UNMAP_UNITS = HUGE_PAGE_UNITS };

// What a private heap keeps resident, besides an eighth of what it has mapped.
enum { PRIVATE_RESERVE_UNITS = MIB / UNIT };

// Moat's own records are trimmed whenever this much has gone, plus an eighth of what is in use.
enum { RECORDS_TRIM_UNITS = 8 * MIB / UNIT };

static size_t purged_since_records;
static size_t least_dirty; // since the last call of purge_unused

static size_t dirty_units(void) {
    return run_free_units(RUN_DIRTY) + quarantine_dirty_units();
}

static struct run longest(enum run_state state) {
    struct run plain = run_find_long(POOL_PLAIN, state);
    struct run huge = run_find_long(POOL_HUGE, state);
    return huge.length > plain.length ? huge : plain;
}

// Narrows a run of huge pages to the whole ones in it, if it has any. Others stay as they are.
static struct run whole_huge_pages(struct run run) {
    size_t first = window_align(run.first, HUGE_PAGE_UNITS);
    size_t length = round_down(excess_over(run.first + run.length, first), HUGE_PAGE_UNITS);
    if (run.pool == POOL_HUGE && length != 0) {
        run.first = first;
        run.length = length;
    }
    return run;
}

// Returns the state that a taken run is left in.
static enum run_state unmap(struct run run) {
    bool affordable = window_borders_a_hole(run) || window_can_spare_a_hole();
    return affordable && window_unmap(run) ? RUN_VACANT : run.state;
}

static enum run_state purge_from(struct run run, size_t offset) {
    huge_pages_split(run);
    lock_release(&window_lock);
    bool purged = pages_purge(unit_address(run.first) + offset, run.length * UNIT - offset);
    if (has_shadow() && offset == 0) {
        shadow_forget_units(run.first, run.length);
    }
    lock_acquire(&window_lock);
    return purged ? RUN_CLEAN : unmap(run); // locked memory can only be unmapped
}

// The first page keeps its poison until the wait is over.
static enum run_state purge_waiting(struct run run) {
    return purge_from(run, page_size);
}

static void unmap_free_run(struct run whole, struct run part) {
    part = run_carve(whole, part.first, part.length);
    part.state = unmap(part);
    window_free(part);
}

// Purges about `wanted` units of a dirty run, and returns how many went back.
static size_t purge_free_run(struct run whole, size_t wanted) {
    struct run part = whole;
    part.length = min_size(whole.length, wanted + (whole.pool == POOL_HUGE ? 2 * UNMAP_UNITS : 0));
    part.first += whole.length - part.length;
    part = whole_huge_pages(part);
    part = run_carve(whole, part.first, part.length);
    part.state = purge_from(part, 0);
    struct run merged = run_free(part);
    struct run to_unmap = whole_huge_pages(merged);
    if (merged.state == RUN_CLEAN &&
        (to_unmap.length >= UNMAP_UNITS || window_borders_a_hole(to_unmap))) {
        unmap_free_run(merged, to_unmap);
    }
    return part.state != RUN_DIRTY ? part.length : 0;
}

// Applies `action` to waiting runs in `state` until `wanted` units have left that state.
static size_t change_waiting(enum run_state state, enum run_state action(struct run),
                             size_t wanted) {
    size_t changed = 0;
    for (size_t lane = 0; lane < LANE_COUNT && changed < wanted; lane++) {
        struct run run = quarantine_borrow(lane, state);
        if (run.first != 0) {
            run.state = action(run);
            changed += run.state != state ? run.length : 0;
            quarantine_return(lane, run);
        }
    }
    return changed;
}

static void trim_records(void) {
    purged_since_records = 0;
    tables_trim();
    lock_release(&window_lock);
    metadata_trim();
    lock_acquire(&window_lock);
}

static bool purge_units(size_t wanted) {
    size_t done = 0;
    for (size_t step = 1; step != 0 && done < wanted; done += step) {
        struct run run = longest(RUN_DIRTY);
        step = run.first != 0 ? purge_free_run(run, wanted - done)
                              : change_waiting(RUN_DIRTY, purge_waiting, wanted - done);
    }
    reserve_note_stuck(done < wanted ? dirty_units() : 0);
    reserve_note_purged(done);
    purged_since_records += done;
    if (purged_since_records >= RECORDS_TRIM_UNITS + reserve_units_in_use() / 8) {
        trim_records();
    }
    return done != 0;
}

// A private heap keeps its addresses, so nothing is unmapped, and what is locked stays.
static bool purge_private(struct moat_heap *heap, size_t keep_units) {
    struct run *last = &heap->lane;
    bool purged =
        last->state == RUN_DIRTY && last->length > keep_units && !heap->is_concealed &&
        pages_purge(unit_address(last->first) + page_size, last->length * UNIT - page_size);
    last->state = purged ? RUN_CLEAN : last->state;
    while (heap->free_runs.units[RUN_DIRTY] > keep_units && !heap->is_concealed) {
        struct run run = run_find_long((enum pool)heap->number, RUN_DIRTY);
        if (!pages_purge(unit_address(run.first), run.length * UNIT)) {
            break;
        }
        run = run_carve(run, run.first, run.length);
        run.state = RUN_CLEAN;
        run_free(run);
        purged = true;
    }
    return purged;
}

bool purge_excess(size_t number) {
    struct moat_heap *heap = private_heap(number);
    if (heap == NULL) {
        size_t dirty = dirty_units();
        least_dirty = min_size(least_dirty, dirty);
        size_t excess = reserve_excess(dirty);
        if (excess == 0) {
            return false;
        }
        stashes_empty(excess);
        return purge_units(max_size(excess, reserve_excess(dirty_units())));
    }
    size_t trim = option_of(&heap->settings, OPTION_TRIM);
    size_t reserve = trim == TRIM_EAGER ? 0 : PRIVATE_RESERVE_UNITS + heap->mapped_units / 8;
    return trim != TRIM_OFF && purge_private(heap, reserve);
}

bool purge_all(size_t number) {
    struct moat_heap *heap = private_heap(number);
    if (heap != NULL) {
        return purge_private(heap, 0);
    }
    stashes_empty(SIZE_MAX);
    bool purged = purge_units(dirty_units());
    trim_records();
    return purged;
}

bool purge_unused(void) {
    size_t unused = min_size(least_dirty, dirty_units());
    bool purged = unused != 0 && purge_units(unused);
    if (purged_since_records != 0) {
        trim_records();
    }
    least_dirty = dirty_units();
    return purged;
}

void purge_address_space(void) {
    regions_release_destroyed(0);
    for (size_t first = waiting.first_run; first != 0; first = unit_records[first].next) {
        quarantine_drop_marker(run_at(first), 1);
    }
    for (enum run_state state = RUN_DIRTY; state <= RUN_CLEAN; state++) {
        change_waiting(state, unmap, SIZE_MAX);
        for (size_t count = run_free_count(state); count != 0; count--) {
            struct run run = longest(state);
            if (run.first != 0) {
                unmap_free_run(run, run);
            }
        }
    }
}
