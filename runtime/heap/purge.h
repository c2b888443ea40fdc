// Gives free runs back to the system. These need the window's lock, and drop it while they work.
#pragma once

#include "heap/run.h"

// For the heap that has this pool, arena or lane. Each returns whether any memory went back.
bool purge_excess(size_t number);
bool purge_all(size_t number);
// For the default heap: as much as has lain free all the time since the last call.
bool purge_unused(void);

// Unmaps all that is free, for when the system has refused to map more.
void purge_address_space(void);
