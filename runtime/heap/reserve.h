// How much free memory the heap keeps resident. Everything here needs the window's lock.
//
// The reserve is small, and never takes the process far above its earlier peak. It grows only while
// memory that was given back is being faulted in again. It fades when that stops, when the heap
// collapses, and near the limit of the cgroup. Free runs share it with the slabs that are due to be
// trimmed.
#pragma once

#include "heap/run.h"
#include "os/shortage.h"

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

// What has changed in an arena's slabs, in bytes. The first two wrap round when they fall.
struct slab_news {
    size_t spare; // in no live or held slot
    size_t due;
    size_t purged;
    size_t retaken;
};
void reserve_note_slabs(struct slab_news news);

// How many of the `dirty` units should go back now.
size_t reserve_excess(size_t dirty);

// The bytes of due slabs, and how many of them should be trimmed now.
struct due {
    size_t all;
    size_t excess;
};
struct due reserve_due(bool growing);

struct usage reserve_usage(void);

// The rest need no lock.

void reserve_set_shortage(struct shortage shortage);
void reserve_end_shortage(void);

// In slabs and large blocks.
size_t reserve_units_in_use(void);
size_t reserve_peak_units(void);
// Counts the times that far more has gone back than is still in use.
size_t reserve_collapses(void);
// Whether memory is short, or the heap is near its limit.
bool reserve_is_tight(void);
