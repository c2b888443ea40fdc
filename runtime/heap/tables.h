// The three tables that have an entry for each unit: the address map, the bounds and the unit
// records. Both calls need the window's lock.
#pragma once

#include "os/base.h"

// Grows them to include unit `end`. False if memory is short.
bool tables_cover(size_t end);

// Gives back the pages that describe only vacant units.
void tables_trim(void);
