#include "heap/span.h"

#include "heap/guard.h"
#include "heap/poison_check.h"
#include "heap/region.h"
#include "heap/reserve.h"
#include "heap/waiting.h"
#include "heap/window.h"
#include "os/random.h"

enum {
    // The plain pool grows by a sixteenth, within these bounds.
    SMALLEST_GROWTH = MIB / UNIT,
    LARGEST_GROWTH = 8 * MIB / UNIT,
    FIRST_GROWTH = SMALLEST_GROWTH / 2, // for a process that hardly allocates
    SLAB_SCATTER = 16,                  // a slab of one unit has this many places to choose from
    MOST_GAPS = 32, // and a longer run two, unless slabs are not filling what was skipped
};

static uint64_t placement;

void span_reseed(void) {
    placement = random_secret();
}

static size_t growth_for(enum pool pool, size_t length) {
    if (pool == POOL_HUGE) {
        return round_up(length, HUGE_PAGE_UNITS);
    }
    size_t step = clamp_size(reserve_usage().pooled / 16, SMALLEST_GROWTH, LARGEST_GROWTH);
    step = reserve_usage().peak != 0 ? step : FIRST_GROWTH;
    bool huge = setting(OPTION_HUGE_PAGES) == HUGE_PAGES_ON;
    return max_size(length + 1, huge ? LARGEST_GROWTH : step);
}

// Maps more, and returns a clean run that has `length` units.
static struct run grow(enum pool pool, size_t length) {
    if (pool >= POOL_COUNT) {
        return region_add(private_heap(pool), length);
    }
    struct map_request request = {
        .pool = pool,
        .length = growth_for(pool, length),
        .alignment = 1,
        .huge = pool == POOL_HUGE || setting(OPTION_HUGE_PAGES) == HUGE_PAGES_ON,
    };
    struct run run = window_map(request);
    if (run.first == 0) {
        request.length = length;
        run = window_map(request);
    }
    return run.first != 0 ? run_free(run) : run;
}

// The longest dirty run, made long enough with part of a clean run beside it, or no run.
static struct run stretch_dirty(enum pool pool, size_t length) {
    struct run dirty = run_find_long(pool, RUN_DIRTY);
    if (dirty.length >= length || dirty.length < length / 2 || dirty.first == 0) {
        return dirty.length >= length ? dirty : (struct run){0};
    }
    size_t missing = length - dirty.length;
    struct run after = run_at(dirty.first + dirty.length);
    struct run before = run_before(dirty.first);
    struct run part = {0};
    if (after.state == RUN_CLEAN && after.pool == pool && after.length >= missing) {
        part = run_carve(after, after.first, missing);
    } else if (before.state == RUN_CLEAN && before.pool == pool && before.length >= missing) {
        part = run_carve(before, dirty.first - missing, missing);
    } else {
        return part;
    }
    part.state = RUN_DIRTY;
    return run_free(part);
}

static struct run find_or_grow(enum pool pool, size_t length, bool either_pool) {
    struct run run = run_find(pool, RUN_DIRTY, length);
    if (run.first == 0 && either_pool) {
        run = run_find(pool == POOL_HUGE ? POOL_PLAIN : POOL_HUGE, RUN_DIRTY, length);
    }
    if (run.first == 0) {
        run = stretch_dirty(pool, length);
    }
    if (run.first == 0) {
        run = run_find(pool, RUN_CLEAN, length);
    }
    return run.first != 0 ? run : grow(pool, length);
}

// What a random place skips costs only address space in a clean run, and later slabs fill it.
// A dirty run is used from its start, to keep the rest in one piece.
static size_t units_to_skip(struct run from, size_t length) {
    bool few_gaps = run_free_count(RUN_CLEAN) < MOST_GAPS;
    size_t choices = length == 1 ? SLAB_SCATTER : 1 + few_gaps;
    choices = min_size(choices, from.length - length + 1);
    return from.state == RUN_CLEAN ? random_place(settings_of(from.pool), &placement, choices) : 0;
}

static struct run take(enum pool pool, size_t length, size_t alignment, bool either_pool) {
    size_t padded = length + alignment - 1;
    struct run from = find_or_grow(pool, padded, either_pool);
    if (from.first == 0) {
        return from;
    }
    size_t first = window_align(from.first + units_to_skip(from, padded), alignment);
    struct run run = run_carve(from, first, length);
    if (!guards_arrange(run)) {
        run_free(run);
        return (struct run){0};
    }
    return run;
}

// One that is not stays taken for good.
static bool is_fit_for_use(struct run run) {
    return run.state != RUN_DIRTY || !is_careful(settings_of(run.pool)) ||
           run_poison_is_intact(run);
}

struct run span_take(enum pool pool, size_t length, size_t alignment, bool either_pool) {
    for (;;) {
        struct run run = take(pool, length, alignment, either_pool);
        if (run.first == 0) {
            return run;
        }
        if (is_fit_for_use(run)) {
            reserve_note_taken(run);
            return run;
        }
    }
}

static struct run shorten(struct run run, size_t length) {
    struct run tail = {run.first + length, run.length - length, run.pool, RUN_DIRTY};
    run.length = length;
    run_mark_taken(run);
    span_retire(tail, tail.length * UNIT);
    return run;
}

static struct run lengthen(struct run run, size_t length) {
    struct run next = run_at(run.first + run.length);
    size_t extra = length - run.length;
    bool mapped_and_free = next.state == RUN_DIRTY || next.state == RUN_CLEAN;
    if (!mapped_and_free || next.pool != run.pool || next.length < extra) {
        return run;
    }
    struct run added = run_carve(next, next.first, extra);
    if (!is_fit_for_use(added)) {
        return run;
    }
    reserve_note_taken(added);
    struct run longer = {run.first, length, run.pool, run.state};
    run_mark_taken(longer);
    return guards_arrange(longer) ? longer : shorten(longer, run.length);
}

struct run span_resize(struct run run, size_t length) {
    if (length > run.length) {
        return lengthen(run, length);
    }
    run = shorten(run, length);
    guards_arrange(run); // it has no guard inside to remove, so it is usable whatever comes of this
    return run;
}

static struct run mark_freed(struct run run) {
    address_map_set(run.first, run.length, TAG_FREED, 0);
    reserve_note_freed(run);
    run.state = RUN_DIRTY;
    return run;
}

void span_give(struct run run) {
    run_free(mark_freed(run));
}

void span_retire(struct run run, size_t resident_bytes) {
    if (PEEK(settings_of(run.pool)->sweeps)) {
        run_mark_taken(run);
        waiting_add_run(mark_freed(run), resident_bytes);
    } else {
        span_give(run);
    }
}
