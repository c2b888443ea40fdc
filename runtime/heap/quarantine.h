// Delayed reuse for large blocks. Everything here needs the window's lock.
//
// Each arena has a lane, where the run that its threads freed last waits for the next one. A run
// that waits may be purged or unmapped: it is the address that must not come back yet.
#pragma once

#include "heap/run.h"

enum { LANE_COUNT = 64 };

// `run.state` is what the run will be once it is free. A clean one still has its first page.
// With quarantine=sweep it waits for that instead.
void quarantine_add(size_t lane, struct run run);

void quarantine_end(size_t lane);
// Frees a run whose wait is over.
void quarantine_release(struct run run);
// A block that had its own mapping leaves inaccessible units to be recognised by. This unmaps all
// but the first `keep`.
bool quarantine_drop_marker(struct run run, size_t keep);

// The rest leave private heaps out.

// Lends out the run that waits in a lane, if it is in `state`.
struct run quarantine_borrow(size_t lane, enum run_state state);
void quarantine_return(size_t lane, struct run run);

size_t quarantine_dirty_units(void);
