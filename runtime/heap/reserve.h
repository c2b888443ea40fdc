// How much free memory the heap keeps resident. Everything here needs the window's lock.
//
// The reserve is small, and never takes the process far above its earlier peak. It grows only while
// memory that was given back is being faulted in again, and it fades when that stops.
#pragma once

#include "heap/run.h"

// All in units.
struct usage {
    size_t pooled; // in slabs and large blocks
    size_t alone;  // in blocks with a mapping each
    size_t peak;   // of the two together
};

// `run.state` says where the units came from. Those of private heaps do not count.
void reserve_note_taken(struct run run);
void reserve_note_freed(struct run run);
void reserve_note_purged(size_t units);
// The system refused a purge, so do not ask again until `dirty` units have grown well.
void reserve_note_stuck(size_t dirty);

// How many of the `dirty` units should go back now.
size_t reserve_excess(size_t dirty);

struct usage reserve_usage(void);
// In slabs and large blocks. This alone needs no lock.
size_t reserve_units_in_use(void);
