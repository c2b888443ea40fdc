#include "heap/window.h"

#include "heap/guard.h"
#include "heap/settings.h"
#include "heap/tables.h"
#include "os/pages.h"
#include "os/random.h"

enum {
    STRETCH_UNITS = 64 * MIB / UNIT, // two of the largest blocks that a pool holds
    HOLE_BUDGET = 4096,
    // Huge pages have a gap after each, until that would take too many mappings: then after each
    // stretch of this fraction of the pool.
    HUGE_STRETCH_DIVISOR = 256,
};

struct lock window_lock;

static size_t frontier; // no pool has claimed this unit or any after it
static size_t window_units;
static size_t huge_pool_units;

// The window starts in the second eighth of the address space and ends at its middle, which is
// usually far from both the program's break and the addresses that the kernel picks.
void window_start(void) {
    uintptr_t eighth = address_space_size / 8;
    bool fixed = setting(OPTION_RANDOM) == RANDOM_OFF;
    address_map.base = round_down(eighth + (fixed ? 0 : random_secret() % eighth), UNIT);
    window_units = (address_space_size / 2 - address_map.base) / UNIT;
    frontier = 1;
}

size_t window_align(size_t first, size_t alignment) {
    size_t base_unit = address_map.base / UNIT;
    return round_up(base_unit + first, alignment) - base_unit;
}

static size_t padded_length(struct map_request request) {
    return request.length + request.headroom + request.alignment - 1;
}

// The stretch that a pool would claim if `from` were the first unclaimed unit.
static struct run next_stretch(struct map_request request, size_t from) {
    size_t length = padded_length(request);
    if (request.pool == POOL_HUGE) {
        length = max_size(length, huge_pool_units / HUGE_STRETCH_DIVISOR);
        return (struct run){window_align(from + 1, HUGE_PAGE_UNITS),
                            round_up(length, HUGE_PAGE_UNITS), POOL_HUGE, RUN_VACANT};
    }
    return (struct run){from, max_size(length, STRETCH_UNITS), request.pool, RUN_VACANT};
}

static enum map_result map_units(size_t first, struct map_request request) {
    return pages_map_at(unit_address(first), request.length * UNIT);
}

static void leave_gap(size_t first, size_t end) {
    if (first < end) {
        run_free((struct run){first, end - first, POOL_GAPS, RUN_VACANT});
    }
}

// Maps before it grows the tables, so that a request that is too large leaves nothing behind.
static struct run map_at_frontier(struct map_request request) {
    size_t old_frontier = frontier;
    for (size_t skip = HUGE_PAGE_UNITS;; skip *= 2) {
        struct run stretch = next_stretch(request, frontier);
        size_t end = stretch.first + stretch.length;
        size_t first = window_align(stretch.first, request.alignment);
        enum map_result result = end < window_units ? map_units(first, request) : MAP_NO_MEMORY;
        if (result == MAP_OCCUPIED) {
            frontier += skip;
            continue;
        }
        if (result == MAP_DONE && tables_cover(end + 1)) {
            // A gap is the guard of huge pages. It also keeps the kernel from merging stretches
            // into a mapping so large that fork is refused.
            leave_gap(frontier, stretch.first);
            frontier = end + (request.pool != POOL_ALONE);
            leave_gap(end, frontier);
            huge_pool_units += request.pool == POOL_HUGE ? stretch.length : 0;
            return run_carve(run_free(stretch), first, request.length + request.headroom);
        }
        if (result == MAP_DONE) {
            pages_unmap(unit_address(first), request.length * UNIT);
        }
        frontier = old_frontier;
        return (struct run){0};
    }
}

// A vacant stretch for huge pages where others have been, with a gap left on each side; or no run.
static struct run claim_from_gaps(struct map_request request) {
    size_t length = next_stretch(request, 0).length;
    struct run gap = run_find(POOL_GAPS, RUN_VACANT, length + HUGE_PAGE_UNITS + 1);
    if (gap.first == 0) {
        return gap;
    }
    struct run stretch = next_stretch(request, gap.first);
    run_carve(gap, stretch.first, stretch.length);
    huge_pool_units += stretch.length;
    return run_free(stretch);
}

static struct run map_anywhere(struct map_request request) {
    for (;;) {
        struct run vacant = run_find(request.pool, RUN_VACANT, padded_length(request));
        if (vacant.first == 0 && request.pool == POOL_HUGE) {
            vacant = claim_from_gaps(request);
        }
        if (vacant.first == 0) {
            return map_at_frontier(request);
        }
        size_t first = window_align(vacant.first, request.alignment);
        enum map_result result = map_units(first, request);
        if (result != MAP_OCCUPIED) {
            size_t length = request.length + request.headroom;
            return result == MAP_DONE ? run_carve(vacant, first, length) : (struct run){0};
        }
        run_carve(vacant, vacant.first, vacant.length); // someone else lives there: give it up
    }
}

struct run window_map(struct map_request request) {
    struct run run = map_anywhere(request);
    if (run.first != 0) {
        pages_advise_huge(unit_address(run.first), request.length * UNIT, request.huge);
        address_map_set(run.first, request.length, TAG_UNUSED, 0);
        for (size_t index = 0; run.pool == POOL_HUGE && index < request.length; index++) {
            unit_records[run.first + index].sparse = false;
            unit_records[run.first + index].split = false;
        }
        run.state = RUN_CLEAN;
    }
    return run;
}

bool window_unmap(struct run run) {
    // First, because from the moment of the unmapping another thread may map these addresses.
    address_map_set(run.first, run.length, TAG_FOREIGN, 0);
    if (!pages_unmap(unit_address(run.first), run.length * UNIT)) {
        address_map_set(run.first, run.length, TAG_FREED, 0);
        return false;
    }
    guards_forget(run);
    return true;
}

struct run window_free(struct run run) {
    run = run_free(run);
    if (run.pool != POOL_HUGE || run.state != RUN_VACANT ||
        run_before(run.first).pool != POOL_GAPS ||
        run_at(run.first + run.length).pool != POOL_GAPS) {
        return run;
    }
    run = run_carve(run, run.first, run.length);
    huge_pool_units -= run.length;
    run.pool = POOL_GAPS;
    return run_free(run);
}

bool window_borders_a_hole(struct run run) {
    return entry_at(run.first - 1) == TAG_FOREIGN ||
           entry_at(run.first + run.length) == TAG_FOREIGN;
}

bool window_can_spare_a_hole(void) {
    return run_free_count(RUN_VACANT) < HOLE_BUDGET;
}
