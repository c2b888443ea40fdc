#include "heap/upkeep.h"

#include "heap/purge.h"
#include "heap/recall.h"
#include "heap/reserve.h"
#include "heap/trimming.h"
#include "heap/window.h"
#include "os/clock.h"

#include <sys/single_threaded.h>

enum {
    ROUND_SECONDS = 2, // by a clock that counts whole ones, so more than one
    // A heap that is smaller than this makes no system call to learn its limit.
    LIMIT_MATTERS_UNITS = 16 * MIB / UNIT,
};

static struct {
    bool is_delegated;
    bool is_busy; // guards the rest
    bool has_backlog;
    bool knows_limit;
    uint64_t next_round;
    size_t collapses; // that have been seen to
} upkeep;

static bool wants_limit(void) {
    return !PEEK(upkeep.knows_limit) && reserve_units_in_use() >= LIMIT_MATTERS_UNITS;
}

void upkeep_note_shortage(struct shortage shortage) {
    POKE(upkeep.knows_limit, true);
    reserve_set_shortage(shortage);
}

static void begin_round(void) {
    if (!__libc_single_threaded) {
        recall_take_stock();
        trimming_take_stock();
    }
    trimming_shed_excess(false); // the reserve has faded meanwhile
}

// False once all is done. Caches come first, because their slots keep pages of slabs resident.
static bool take_step(const struct cache *own) {
    return recall_next_idle(own) || trimming_next_idle();
}

bool upkeep_offer(const struct cache *own) {
    // With random=off, the clock must not decide which addresses come next.
    if (setting(OPTION_TRIM) == TRIM_OFF || setting(OPTION_RANDOM) == RANDOM_OFF ||
        PEEK(upkeep.is_delegated) || lock_is_any_held()) {
        return false;
    }
    uint64_t now = clock_seconds();
    bool has_work = now >= PEEK(upkeep.next_round) || PEEK(upkeep.has_backlog) || wants_limit() ||
                    reserve_collapses() != PEEK(upkeep.collapses);
    if (!has_work || PEEK(upkeep.is_busy) ||
        __atomic_exchange_n(&upkeep.is_busy, true, __ATOMIC_ACQUIRE)) {
        return false;
    }
    if (wants_limit()) {
        upkeep_note_shortage(shortage_limit());
    }
    // The rush may be over, and this the last call for a long time.
    if (reserve_collapses() != upkeep.collapses) {
        POKE(upkeep.collapses, reserve_collapses());
        recall_all(own);
    }
    if (now >= upkeep.next_round) {
        POKE(upkeep.next_round, now + ROUND_SECONDS);
        begin_round();
    }
    bool has_backlog = take_step(own);
    POKE(upkeep.has_backlog, has_backlog);
    __atomic_store_n(&upkeep.is_busy, false, __ATOMIC_RELEASE);
    return has_backlog;
}

void upkeep_in_full(struct cache *own) {
    cache_trim(own);
    recall_take_stock();
    trimming_take_stock();
    while (take_step(own)) {
    }
    if (!setting(OPTION_PREFAULT)) {
        trimming_visit_all(CALL_UP_IDLE);
    }
    lock_acquire(&window_lock);
    purge_unused();
    lock_release(&window_lock);
}

void upkeep_set_delegated(bool delegated) {
    POKE(upkeep.is_delegated, delegated);
}

void upkeep_forget_threads(void) {
    upkeep.is_busy = false;
    upkeep.is_delegated = false;
    reserve_end_shortage();
}
