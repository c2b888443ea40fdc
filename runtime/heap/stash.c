#include "heap/stash.h"

#include "heap/guard.h"
#include "heap/quarantine.h"
#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/window.h"

#include <sys/single_threaded.h>

enum {
    MOST_RUNS = 6,
    // Filling a longer run takes so long that the window's lock is seldom in demand.
    LONGEST_RUN = MIB / UNIT + 1,
    MOST_UNITS = 2 * LONGEST_RUN, // one run waits while the other is reused
};

struct stash {
    struct lock lock;
    uint32_t held; // units
    uint32_t count;
    bool has_newest; // the run in the arena's quarantine was freed before these
    struct stashed {
        uint32_t first;
        uint32_t length;
    } runs[MOST_RUNS]; // oldest first
} __attribute__((aligned(CACHE_LINE)));

static struct stash stashes[LANE_COUNT];

// A bit for each open stash. It has a cache line to itself, because every large block reads it.
static struct {
    uint64_t lanes;
} __attribute__((aligned(CACHE_LINE))) opened;

// The acquire pairs with the release in stash_note_miss, so that the tables are seen as they were
// then.
static bool is_open(size_t lane) {
    return lane < LANE_COUNT && (__atomic_load_n(&opened.lanes, __ATOMIC_ACQUIRE) >> lane & 1);
}

struct lock *stash_or_window_lock(size_t lane) {
    return is_open(lane) ? &stashes[lane].lock : &window_lock;
}

static struct run remove_run(struct stash *stash, size_t index) {
    struct stashed run = stash->runs[index];
    for (stash->count--; index < stash->count; index++) {
        stash->runs[index] = stash->runs[index + 1];
    }
    POKE(stash->held, stash->held - run.length);
    return (struct run){run.first, run.length, POOL_PLAIN, RUN_DIRTY};
}

struct run stash_take(size_t lane, size_t length) {
    struct run run = {0};
    if (!is_open(lane)) {
        return run;
    }
    struct stash *stash = &stashes[lane];
    lock_acquire(&stash->lock);
    size_t ready = excess_over(stash->count, PEEK(settings.quarantine));
    while (ready-- != 0 && run.first == 0) {
        if (stash->runs[ready].length == length) {
            run = remove_run(stash, ready);
        }
    }
    lock_release(&stash->lock);
    return run;
}

// A careful heap checks a run's poison as the window hands it out.
static bool options_allow(void) {
    return !is_careful(&settings) && !PEEK(settings.sweeps) && setting(OPTION_TRIM) != TRIM_EAGER;
}

size_t stash_put(size_t lane, size_t first) {
    if (!is_open(lane) || !options_allow()) {
        return first;
    }
    struct stash *stash = &stashes[lane];
    size_t left_over = first;
    lock_acquire(&stash->lock);
    struct run run = run_at(first);
    size_t units = stash->held + run.length;
    size_t oldest = stash->count != 0 ? stash->runs[0].length : 0;
    // A run may have been taken before guards were turned on. The window gives it one.
    stash->has_newest = run.pool == POOL_PLAIN && run.length <= LONGEST_RUN &&
                        units - oldest <= MOST_UNITS && !guard_is_missing(run);
    if (stash->has_newest) {
        bool has_room = stash->count < MOST_RUNS && units <= MOST_UNITS;
        left_over = has_room ? 0 : remove_run(stash, 0).first;
        stash->runs[stash->count++] = (struct stashed){(uint32_t)first, (uint32_t)run.length};
        POKE(stash->held, stash->held + (uint32_t)run.length);
    }
    lock_release(&stash->lock);
    return left_over;
}

bool stash_holds_any(size_t lane) {
    return is_open(lane) && PEEK(stashes[lane].held) != 0;
}

void stash_note_miss(size_t lane, size_t length) {
    if (is_open(lane)) {
        lock_acquire(&stashes[lane].lock);
        bool has_waited = stashes[lane].has_newest;
        lock_release(&stashes[lane].lock);
        if (has_waited) {
            quarantine_end(lane);
        }
    } else if (!__libc_single_threaded && lane < LANE_COUNT && length <= LONGEST_RUN) {
        __atomic_store_n(&opened.lanes, opened.lanes | (uint64_t)1 << lane, __ATOMIC_RELEASE);
    }
}

void stash_empty(size_t lane) {
    if (!is_open(lane)) {
        return;
    }
    struct stash *stash = &stashes[lane];
    lock_acquire(&stash->lock);
    while (stash->count != 0) {
        struct run run = remove_run(stash, 0);
        reserve_note_freed(run);
        if (stash->count == 0 && stash->has_newest) {
            quarantine_add(lane, run);
        } else {
            run_free(run);
        }
    }
    stash->has_newest = false;
    lock_release(&stash->lock);
}

void stashes_empty(size_t wanted) {
    static size_t next_lane; // each has its turn
    for (size_t step = 0; step < LANE_COUNT && wanted != 0; step++) {
        next_lane = (next_lane + 1) % LANE_COUNT;
        size_t held = is_open(next_lane) ? PEEK(stashes[next_lane].held) : 0;
        if (held != 0) {
            stash_empty(next_lane);
            wanted = excess_over(wanted, held);
        }
    }
}

size_t stashes_held_units(void) {
    size_t units = 0;
    for (uint64_t lanes = PEEK(opened.lanes); lanes != 0; lanes &= lanes - 1) {
        units += PEEK(stashes[__builtin_ctzll(lanes)].held);
    }
    return units;
}

uint64_t stashes_lock(void) {
    for (uint64_t lanes = opened.lanes; lanes != 0; lanes &= lanes - 1) {
        lock_acquire(&stashes[__builtin_ctzll(lanes)].lock);
    }
    return opened.lanes;
}

void stashes_unlock(uint64_t lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
        lock_release(&stashes[__builtin_ctzll(lanes)].lock);
    }
}
