#include "heap/reserve.h"

#include "heap/recall.h"
#include "heap/settings.h"
#include "heap/size_class.h"
#include "heap/stash.h"
#include "os/clock.h"

enum {
    IDLE_UNITS = 4 * MIB / UNIT, // kept when nothing is in use
    PEAK_SLACK_UNITS = MIB / UNIT,
    EARNING_RATE = 4, // learn quickly: until then, each purge also breaks up the free runs
    EARNED_CAP_UNITS = 28 * MIB / UNIT, // the most that counts in a heap that is small or empty
    // A heap that has given back far more than that would gain little by keeping the last of it.
    COLLAPSE_UNITS = 2 * EARNED_CAP_UNITS,
    BEARABLE_UNITS = 256 * MIB / UNIT, // is earned by faulting in 16 MiB each second
    CACHE_UNITS = MIB / UNIT,
    FORGETTING_SECONDS = 16,
};

static struct usage usage;
static size_t units_in_use; // a copy, for those without the lock
static size_t purged;       // lately given back, and not yet taken again
static size_t earned;       // extra reserve, for having taken such memory again
static size_t stuck;
static size_t collapses;
static size_t used_at_collapse;
static size_t purged_at_collapse;
static size_t last_dirty;
static uint64_t last_second;
static size_t spare_bytes; // inside slabs, as far as the arenas have told
static size_t due_bytes;
static size_t ceiling; // the cgroup's limit, or 0
static bool is_short;

static void fade(void) {
    if (setting(OPTION_RANDOM) == RANDOM_OFF) {
        return; // the clock must not decide which addresses come next
    }
    uint64_t now = clock_seconds();
    for (size_t step = min_size(now - last_second, FORGETTING_SECONDS); step != 0; step--) {
        earned = earned * 3 / 4;
        purged = purged * 3 / 4;
    }
    last_second = now;
}

static void earn(size_t units) {
    fade();
    size_t again = min_size(units, purged);
    purged -= again;
    earned += EARNING_RATE * again;
    used_at_collapse = purged < COLLAPSE_UNITS ? SIZE_MAX : used_at_collapse;
}

// Stashed runs are free too, and so is what threads hold in their caches, which can only be
// guessed.
static size_t used_units(void) {
    return excess_over(usage.pooled, spare_bytes / UNIT + stashes_held_units() +
                                         recall_cache_count() * CACHE_UNITS);
}

static size_t below_peak(void) {
    return usage.peak - usage.pooled - usage.alone;
}

void reserve_note_taken(struct run run) {
    if (run.pool >= POOL_COUNT) {
        return;
    }
    if (run.pool != POOL_ALONE && run.state != RUN_DIRTY) {
        earn(min_size(run.length, below_peak()));
    }
    *(run.pool == POOL_ALONE ? &usage.alone : &usage.pooled) += run.length;
    POKE(usage.peak, max_size(usage.peak, usage.pooled + usage.alone));
    POKE(units_in_use, usage.pooled + usage.alone);
}

void reserve_note_freed(struct run run) {
    if (run.pool < POOL_COUNT) {
        *(run.pool == POOL_ALONE ? &usage.alone : &usage.pooled) -= run.length;
        POKE(units_in_use, usage.pooled + usage.alone);
    }
}

void reserve_note_purged(size_t units) {
    purged = min_size(purged + units, usage.peak);
    if (purged <= COLLAPSE_UNITS) {
        return;
    }
    // Each further collapse must halve what is in use, give back much more, or follow growth.
    size_t used = used_units();
    if (purged > COLLAPSE_UNITS + used &&
        (used < used_at_collapse / 2 || purged > purged_at_collapse + COLLAPSE_UNITS / 2)) {
        used_at_collapse = used;
        purged_at_collapse = purged;
        POKE(collapses, collapses + 1);
    }
}

void reserve_note_stuck(size_t dirty) {
    stuck = 2 * dirty;
}

void reserve_note_slabs(struct slab_news news) {
    spare_bytes += news.spare;
    due_bytes += news.due;
    reserve_note_purged(news.purged / UNIT);
    if (news.retaken != 0) {
        earn(news.retaken / UNIT);
    }
}

void reserve_set_shortage(struct shortage shortage) {
    if (shortage.has_cgroup) {
        POKE(ceiling, shortage.limit / UNIT);
    }
    POKE(is_short, shortage.is_short);
}

void reserve_end_shortage(void) {
    POKE(is_short, false);
}

// The most that the system can spare. An eighth of the limit is left for all that is not heap.
static size_t headroom(void) {
    size_t limit = PEEK(ceiling);
    return PEEK(is_short) ? 0
           : limit == 0   ? SIZE_MAX
                          : excess_over(limit - limit / 8, PEEK(units_in_use));
}

bool reserve_is_tight(void) {
    return headroom() <= PEEK(ceiling) / 8;
}

// In a large and steady heap, free runs that fit no request are purged now and then. That must
// neither raise the peak nor leave a dent.
static size_t excess_at_peak(size_t idle) {
    size_t bearable = min_size(excess_over(usage.pooled, BEARABLE_UNITS), BEARABLE_UNITS);
    size_t well_earned = excess_over(earned, bearable);
    size_t extra = PEAK_SLACK_UNITS + usage.pooled / 128 +
                   min_size(well_earned, EARNED_CAP_UNITS + usage.peak / 8);
    size_t limit = below_peak() + extra;
    return idle > limit ? idle - limit + extra / 4 : 0;
}

// Free runs and due slabs each have the least reserve. They share the rest, and each may have half
// of that whatever the `other` has.
static size_t excess_of(size_t idle, size_t other, bool minds_peak) {
    size_t trim = setting(OPTION_TRIM);
    if (trim != TRIM_AUTO) {
        return trim == TRIM_EAGER ? idle : 0;
    }
    if (idle <= (minds_peak ? min_size(IDLE_UNITS, PEAK_SLACK_UNITS + below_peak()) : IDLE_UNITS)) {
        return 0;
    }
    fade();
    size_t used = used_units();
    size_t wanted = used / 8 + min_size(earned, EARNED_CAP_UNITS + 2 * used);
    size_t collapse = excess_over(purged, COLLAPSE_UNITS) / 2;
    // Blocks count whole, touched or not, so there may be far more room than it seems.
    size_t room = PEEK(is_short) ? 0 : max_size(headroom() / 4, PEEK(ceiling) / 64);
    size_t shared = min_size(excess_over(wanted, collapse), room);
    size_t limit = IDLE_UNITS + max_size(excess_over(shared, other), shared / 2);
    // Go well below the limit, so that each purge is worth its system call.
    size_t excess = idle > limit ? idle - limit * 3 / 4 : 0;
    return minds_peak ? max_size(excess, excess_at_peak(idle)) : excess;
}

size_t reserve_excess(size_t dirty) {
    stuck = min_size(stuck, 2 * dirty);
    last_dirty = dirty;
    return dirty > stuck ? excess_of(dirty, due_bytes / UNIT, true) : 0;
}

struct due reserve_due(bool growing) {
    size_t due = due_bytes / UNIT;
    return (struct due){due_bytes,
                        excess_of(due, last_dirty, growing && due > 2 * (size_t)IDLE_UNITS) * UNIT};
}

size_t reserve_units_in_use(void) {
    return PEEK(units_in_use);
}

size_t reserve_collapses(void) {
    return PEEK(collapses);
}

size_t reserve_peak_units(void) {
    return PEEK(usage.peak);
}

struct usage reserve_usage(void) {
    return usage;
}
