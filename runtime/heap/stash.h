// The runs that an arena's threads have freed and will soon want again, so that threads which keep
// replacing large blocks share no lock. A stashed run is still taken as far as the window knows.
//
// A stash opens when one of its threads first replaces a large block. From then on its lock, taken
// after the window's, serves as well as that one for reading a taken run's record and for setting
// its map entries.
#pragma once

#include "heap/run.h"
#include "os/lock.h"

// These take no lock but the stash's. `lane` is the calling thread's arena, or a private heap.

// The lock under which this thread changes the entries of a run that it has taken.
struct lock *stash_or_window_lock(size_t lane);
// A run of `length` units, and not the last one to be freed; or no run. A longer one would have its
// guard too far from the block.
struct run stash_take(size_t lane, size_t length);
// Offers the run that starts at `first`. Returns the first unit of a run that is left over, this
// one or an older one, or 0.
size_t stash_put(size_t lane, size_t first);

// A hint.
bool stash_holds_any(size_t lane);

// The rest need the window's lock.

// For a thread that has freed a large block, and now needs `length` units from the window.
void stash_note_miss(size_t lane, size_t length);
// Passes the runs on to the quarantine.
void stash_empty(size_t lane);
// Empties one stash after another, until `wanted` units have come out.
void stashes_empty(size_t wanted);
size_t stashes_held_units(void);

// Returns what to pass to stashes_unlock.
uint64_t stashes_lock(void);
void stashes_unlock(uint64_t lanes);
