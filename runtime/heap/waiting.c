#include "heap/waiting.h"

#include "heap/address_map.h"
#include "heap/poison_check.h"
#include "heap/private.h"
#include "heap/quarantine.h"
#include "heap/reserve.h"
#include "os/pages.h"

// A sweep reads all live memory, so it waits until a share of that much has been freed. The share
// is what the quarantine costs in memory, and the sweeps' cost in time is inverse to it.
enum {
    DUE_BYTES = 2 * MIB,
    DUE_PERCENT = 60,
    OVERDUE_BYTES = 16 * MIB,
    OVERDUE_PERCENT = 100,
    RESIDENT_DIVISOR = 4,
};

struct waiting waiting;
THREAD_LOCAL size_t waiting_tally;

static bool exceeds(size_t bytes, size_t percent) {
    return PEEK(waiting.bytes) >= bytes + PEEK(waiting.read_bytes) / 100 * percent;
}

bool waiting_is_due(void) {
    return exceeds(DUE_BYTES, DUE_PERCENT);
}

bool waiting_is_overdue(void) {
    return exceeds(OVERDUE_BYTES, OVERDUE_PERCENT);
}

bool waiting_lacks_room(void) {
    return reserve_units_in_use() > max_size(PEEK(waiting.covered_units), DUE_BYTES / UNIT);
}

void waiting_tell(void) {
    __atomic_add_fetch(&waiting.bytes, waiting_tally, __ATOMIC_RELAXED);
    waiting_tally = 0;
    if (PEEK(waiting.is_being_swept) || waiting_is_overdue()) {
        POKE(waiting.wants_attention, true);
    }
}

void waiting_note_growth(void) {
    if (PEEK(waiting.is_being_swept) || waiting_is_due() || waiting_lacks_room()) {
        POKE(waiting.wants_attention, true);
    }
}

void waiting_add_run(struct run run, size_t bytes) {
    unit_records[run.first].next = (uint32_t)waiting.first_run;
    unit_records[run.first].state_when_free = (uint8_t)run.state;
    waiting.first_run = run.first;
    waiting_count(bytes);
}

// Takes the first run off a list.
static struct run take_run(size_t *list) {
    struct run run = run_at(*list);
    run.state = unit_records[run.first].state_when_free;
    *list = unit_records[run.first].next;
    return run;
}

// A pointer to a block that has just been freed is common, and soon gone, so a few runs stay
// resident. The others keep only their first page, with its poison, and are called clean so that
// this is not done twice.
static void keep_waiting(struct run run, size_t *resident_allowance) {
    size_t bytes = run.length * UNIT;
    if (run.state == RUN_DIRTY && is_careful(settings_of(run.pool)) &&
        !is_protected(private_heap(run.pool)) && !run_poison_is_intact(run)) {
        return; // it stays taken for good
    }
    if (run.state == RUN_DIRTY && bytes <= *resident_allowance) {
        *resident_allowance -= bytes;
    } else if (run.state == RUN_DIRTY) {
        pages_purge(unit_address(run.first) + page_size, bytes - page_size);
        run.state = RUN_CLEAN;
    }
    waiting_add_run(run, 0);
}

void waiting_release_runs(bool is_clear(size_t first, const void *context), const void *context) {
    size_t resident_allowance = DUE_BYTES + reserve_units_in_use() * UNIT / RESIDENT_DIVISOR;
    size_t list = waiting.first_run;
    waiting.first_run = 0;
    while (list != 0) {
        struct run run = take_run(&list);
        if (waiting_was_forgotten(run.first) || !is_clear(run.first, context)) {
            keep_waiting(run, &resident_allowance);
            continue;
        }
        // The pointer that kept it waiting may have been used to write.
        run.state = run.state == RUN_CLEAN ? RUN_DIRTY : run.state;
        quarantine_release(run);
    }
}

void waiting_forget_runs(enum pool pool) {
    size_t list = waiting.first_run;
    waiting.first_run = 0;
    while (list != 0) {
        struct run run = take_run(&list);
        if (run.pool != pool) {
            waiting_add_run(run, 0);
        }
    }
}
