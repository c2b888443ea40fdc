// Guard pages among slabs and large blocks. Everything here needs the window's lock.
//
// A guard is the last page of a run. Which runs get one follows from their addresses and a secret,
// and a guard stays when its run is freed, so reusing a run seldom costs a system call.
#pragma once

#include "heap/run.h"

// Whether a taken run is due a guard and has none. For this one, a stash's lock will do.
bool guard_is_missing(struct run run);

// Clears guards from inside a taken run, and puts one at its end if one is due. False on failure.
bool guards_arrange(struct run run);

// The bytes of a taken run that are not its guard.
size_t guards_usable_bytes(struct run run);

// After mprotect over a run, closes the guards in it that are mappings.
void guards_restore(struct run run);

// For a run that has been unmapped.
void guards_forget(struct run run);
