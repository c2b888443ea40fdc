// Blocks with a mapping each: unmapped when freed, so the next owner inherits no protection or
// advice, and grown by remapping. The run has vacant headroom after the mapping, which is both the
// block's guard and its room to grow. Everything here needs the window's lock.
#pragma once

#include "heap/run.h"

// glibc always unmaps a block of this size, and programs rely on it.
#define ALONE_SIZE (32 * MIB)

// Whether a new block should be alone. `growing` means that realloc is making it larger.
bool alone_suits(size_t size, bool growing);

// False if a block that shrinks so far should be copied, to spare the process its mapping.
bool alone_may_shrink_to(size_t size);

// Lengths here are of the mapping, in units. A run's own length includes the headroom.
struct run alone_take(size_t length, size_t alignment, bool growing);

// Returns the block's run, which may have moved, or no run if the block is as it was.
// The caller publishes the block's entries again if it has moved or there is no run.
struct run alone_resize(struct run run, size_t length, size_t new_length, size_t lane);

// Drops the lock while it works.
void alone_give(struct run run, size_t length, size_t lane);

// Leaves the mapping inaccessible, and the run taken.
void alone_retire(struct run run, size_t length);

size_t alone_count(void);
