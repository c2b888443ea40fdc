// What has been freed under quarantine=sweep, and waits for a scan to find no pointer to it.
// A slot waits by its state, and a run on a list. The heap only says when a sweep is due: the scan
// is a higher layer's.
#pragma once

#include "heap/run.h"
#include "heap/state.h"

enum {
    TALLY_BYTES = 64 * 1024, // a thread counts this much by itself before it tells
    VACANT_UNIT_COST = 1024, // it has no memory, but those that wait must not use up the mappings
};

struct waiting {
    bool wants_attention; // a sweep is due, or one that is under way should be looked at
    bool is_being_swept;
    bool has_begun;       // some heap has had the option
    uint16_t round;       // counts sweeps. Changes under the window's lock
    size_t bytes;         // freed since the last sweep began
    size_t read_bytes;    // by the last sweep
    size_t covered_units; // the address space for a sweep of a heap this large is set aside
    size_t first_run;     // the list goes on through `next`. Under the window's lock
};

INTERNAL struct waiting waiting;
INTERNAL THREAD_LOCAL size_t waiting_tally;

// Adds the thread's tally to the count.
void waiting_tell(void);

FAST_PATH void waiting_count(size_t bytes) {
    waiting_tally += bytes;
    if (UNLIKELY(waiting_tally >= TALLY_BYTES)) {
        waiting_tell();
    }
}

// For a held slot that has been wiped. The release pairs with the acquire in a sweep's check_kept.
FAST_PATH void slot_set_waiting(slot_state *state, size_t slot_size, unsigned wiping_code) {
    __atomic_store_n(state, (slot_state)(STATE_WAITING | wiping_code << WIPING_SHIFT),
                     __ATOMIC_RELEASE);
    waiting_count(slot_size);
}

// The heap has had to take more units, which a sweep might have spared it.
void waiting_note_growth(void);
// Whether enough waits to be worth a sweep; and whether so much that it is even if nothing is being
// allocated.
bool waiting_is_due(void);
bool waiting_is_overdue(void);
// Whether the heap has outgrown `covered_units`.
bool waiting_lacks_room(void);

// The rest need the window's lock.

// `run.state` is what it will be once it is free. `bytes` is what it costs until then.
void waiting_add_run(struct run run, size_t bytes);
// Frees the runs that `is_clear` says no pointer leads to. The others give up their memory.
void waiting_release_runs(bool is_clear(size_t first, const void *context), const void *context);
// For a private heap that is being destroyed.
void waiting_forget_runs(enum pool pool);

// Whether a unit may have changed hands since this round's scan.
static inline bool waiting_was_forgotten(size_t unit) {
    return unit_records[unit].forgotten_in == waiting.round;
}
