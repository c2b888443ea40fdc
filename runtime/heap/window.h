// The range of addresses that the heap lives in. It is mapped only where it is used, and others may
// map inside it. Pools claim stretches of it from a frontier, and all but the huge pool keep them.
#pragma once

#include "heap/address_map.h"
#include "heap/run.h"
#include "os/lock.h"

enum { HUGE_PAGE_UNITS = 2 * MIB / UNIT };

// Guards the address map, runs, guards and the counts of used memory. Taken after arena locks.
INTERNAL struct lock window_lock;

// Chooses where the window lies. Maps nothing.
void window_start(void);

// The rest needs the lock.

struct map_request {
    enum pool pool;
    size_t length;    // in units, like the others
    size_t headroom;  // taken after `length`, but left unmapped
    size_t alignment; // a power of two
    bool huge;
};

// Maps vacant units and returns them, with the headroom, as one taken run. No run on failure.
struct run window_map(struct map_request request);

// Unmaps a taken run. If that fails, it stays mapped and reads as freed.
bool window_unmap(struct run run);

// Frees a taken run into `run.state`. A stretch of huge pages that is now all vacant leaves its
// pool, so that it can merge with its neighbours. Returns the run that it is now part of.
struct run window_free(struct run run);

// Each hole in a pool costs the process one of its mappings, so there is a budget.
bool window_can_spare_a_hole(void);
// Unmapping such a run makes no new hole.
bool window_borders_a_hole(struct run run);

// The first unit from `first` on whose address is a multiple of `alignment` units.
size_t window_align(size_t first, size_t alignment);
