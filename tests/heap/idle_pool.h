// Threads that have used every size of slot, and then wait for good.
#pragma once

#include "support/probes.h"

// What they keep if nobody takes it back is well over the first, and otherwise under the second.
#define POOL_KEEPS (24 * MIB)
#define POOL_NEEDS (8 * MIB)

// Returns once they all wait.
void start_idle_pool(void);
// They allocate again, check every block, and end.
void end_idle_pool(void);

// Calls `meanwhile` until the process is that small, and fails if it is not in a minute.
void await_resident_at_most(size_t bytes, void (*meanwhile)(void));
