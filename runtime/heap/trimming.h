// When the free pages inside slabs go back to the system. Those that return a bool say whether any
// memory did, unless they say otherwise.
#pragma once

#include "heap/arena.h"

// After a change in an arena's slabs, with its lock still held. True if trimming_shed_excess should
// follow, once the lock is released.
bool trimming_note_change(size_t index);

// The rest need no lock.

// Trims due slabs, as far as the reserve has no room for them.
bool trimming_shed_excess(bool growing);
// The same, if the heap has passed its earlier peak.
void trimming_note_growth(void);

// Calls up slabs of the default heap, and trims all that are due.
bool trimming_visit_all(enum call_up whom);
// The same for a private heap, thoroughly.
bool trimming_visit(size_t index);

// From here on, an arena is idle if it was not used between the last two of these.
void trimming_take_stock(void);
// Does a bounded piece of the work of trimming idle arenas. False if there was none.
bool trimming_next_idle(void);
