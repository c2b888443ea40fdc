// Gives the heap back what a verdict has cleared, while the program runs. Call these with no lock
// held, and from one thread at a time.
#pragma once

#include "inspect/verdict.h"

// The runs; and it makes the verdict's danglers known to reports.
void reclaim_runs(const struct verdict *verdict);
// The slots of the next few slabs from `unit` on. Returns the unit to go on from.
size_t reclaim_slots(const struct verdict *verdict, size_t unit);
