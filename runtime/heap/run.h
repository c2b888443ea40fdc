// Runs of units, and lists of the free ones. Everything here needs the window's lock.
//
// A run's first and last units both record its length and state, so neighbours merge in constant
// time. Free runs are listed by pool, state and length, so a fit is found in constant time too.
#pragma once

#include "stack/store.h"

enum pool {
    POOL_PLAIN,   // slabs and large blocks, on ordinary pages with guards among them
    POOL_HUGE,    // slabs on huge pages
    POOL_ALONE,   // blocks that have a mapping each
    POOL_REGIONS, // addresses for private heaps, each of which is then a pool of its own
    POOL_GAPS,    // vacant units between the stretches of the others
    POOL_COUNT
};

enum run_state {
    RUN_TAKEN,
    RUN_DIRTY,  // free, and may be resident
    RUN_CLEAN,  // free, and reads as zeros
    RUN_VACANT, // free, and not mapped
    RUN_STATE_COUNT
};

// Unit 0 is never used, so `first` is 0 for "no run".
struct run {
    size_t first;
    size_t length;
    enum pool pool;
    enum run_state state;
};

// See note.h.
struct note {
    stack_id allocated_at;
    stack_id freed_at;
    uint32_t handle;
    union {
        uint32_t weight; // while it is live: how many blocks it stands for, in 256ths
        uint32_t size;   // once it is freed
    };
    uint64_t order;
    uint64_t argument; // see struct request
};

struct unit_record {
    uint32_t length;
    uint32_t next;
    uint32_t previous;
    uint16_t pool;
    uint8_t state;
    uint8_t guard;    // enum guard, for the unit's last page; valid in every unit
    uint8_t seals;    // the kinds of guard round a sampled block that starts here
    bool sparse;      // in the huge pool, but no longer advised so; valid in every mapped unit
    bool split;       // and no longer in a huge page; likewise
    bool huge_inside; // of a large block that starts here; see huge.h
    uint8_t state_when_free; // of a run that starts here and waits; see waiting.h
    uint16_t forgotten_in;   // the round of sweeps in which its heap was last destroyed
    struct note note;        // of a large or sampled block that starts here
};

enum { BUCKET_COUNT = 64 };

// One pool's.
struct free_runs {
    size_t units[RUN_STATE_COUNT];
    size_t count[RUN_STATE_COUNT];
    struct run_shelf {
        uint64_t occupied; // a bit for each bucket that has a run
        uint32_t first[BUCKET_COUNT];
    } shelves[RUN_STATE_COUNT];
};

INTERNAL struct unit_record *unit_records;

// The run that starts at `first`.
struct run run_at(size_t first);
// The run that ends just before `unit`, if it is free.
struct run run_before(size_t unit);
// A free run of at least `length` units that is among the shortest such.
struct run run_find(enum pool pool, enum run_state state, size_t length);
// A free run that is among the longest.
struct run run_find_long(enum pool pool, enum run_state state);

// Calls `visit` for each free run of at least `length` units. It must not change the lists.
void run_visit_long(enum pool pool, enum run_state state, size_t length,
                    void (*visit)(struct run run));

// Takes `length` units at `first` out of a free run. The result keeps the state that they had.
struct run run_carve(struct run from, size_t first, size_t length);
// Records that these units are one taken run.
void run_mark_taken(struct run run);
// Frees taken units into `run.state`, and returns the run that they merged into.
struct run run_free(struct run run);

// Both leave out private heaps, and gaps.
size_t run_free_units(enum run_state state);
size_t run_free_count(enum run_state state);
