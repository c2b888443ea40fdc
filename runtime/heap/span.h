// Hands out mapped runs for slabs and large blocks. Everything here needs the window's lock.
#pragma once

#include "heap/run.h"

// Once, and again in a fork child.
void span_reseed(void);

// A taken run with its guard in place, or no run. Its state says whether it is dirty or clean.
// `alignment` is in units. With `either_pool`, resident memory of the other pool may be used.
struct run span_take(enum pool pool, size_t length, size_t alignment, bool either_pool);

// Changes the length of a taken run without moving it, if it can, and returns the run as it is now.
struct run span_resize(struct run run, size_t length);

// Marks a taken run's units as freed, and makes them available at once.
void span_give(struct run run);
// The same for units that a block has had, which with quarantine=sweep must wait.
void span_retire(struct run run, size_t resident_bytes);
