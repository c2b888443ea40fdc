#include "heap/reserve.h"

#include "heap/settings.h"
#include "heap/size_class.h"
#include "os/clock.h"

enum {
    IDLE_UNITS = 4 * MIB / UNIT, // kept when nothing is in use
    PEAK_SLACK_UNITS = MIB / UNIT,
    EARNING_RATE = 4, // learn quickly: until then, each purge also breaks up the free runs
    EARNED_CAP_UNITS = 28 * MIB / UNIT, // the most that counts in a heap that is small or empty
    FORGETTING_SECONDS = 16,
};

static struct usage usage;
static size_t units_in_use; // a copy, for those without the lock
static size_t purged;       // lately given back, and not yet taken again
static size_t earned;       // extra reserve, for having taken such memory again
static size_t stuck;
static uint64_t last_second;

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

void reserve_note_taken(struct run run) {
    if (run.pool >= POOL_COUNT) {
        return;
    }
    if (run.pool != POOL_ALONE && run.state != RUN_DIRTY) {
        fade();
        size_t below_peak = usage.peak - usage.pooled - usage.alone;
        size_t again = min_size(min_size(run.length, below_peak), purged);
        purged -= again;
        earned += EARNING_RATE * again;
    }
    *(run.pool == POOL_ALONE ? &usage.alone : &usage.pooled) += run.length;
    usage.peak = max_size(usage.peak, usage.pooled + usage.alone);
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
}

void reserve_note_stuck(size_t dirty) {
    stuck = 2 * dirty;
}

size_t reserve_excess(size_t dirty) {
    size_t trim = setting(OPTION_TRIM);
    stuck = min_size(stuck, 2 * dirty);
    if (trim == TRIM_OFF || dirty <= stuck) {
        return 0;
    }
    if (trim == TRIM_EAGER) {
        return dirty;
    }
    size_t below_peak = usage.peak - usage.pooled - usage.alone;
    size_t idle_limit = IDLE_UNITS + usage.pooled / 8;
    size_t peak_limit = below_peak + PEAK_SLACK_UNITS + usage.pooled / 64;
    if (dirty <= min_size(idle_limit, peak_limit)) {
        return 0;
    }
    fade();
    size_t limit = min_size(idle_limit + min_size(earned, EARNED_CAP_UNITS + 2 * usage.pooled),
                            peak_limit + min_size(earned, EARNED_CAP_UNITS + usage.peak / 8));
    // Go well below the limit, so that each purge is worth its system call.
    return dirty > limit ? dirty - limit * 3 / 4 : 0;
}

size_t reserve_units_in_use(void) {
    return PEEK(units_in_use);
}

struct usage reserve_usage(void) {
    return usage;
}
