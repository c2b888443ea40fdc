// Where reports are made: a big stack of our own, which one thread at a time uses with all signals
// blocked. Only there may symbols be looked up.
#pragma once

#include "os/base.h"

// Beyond what the symbols need.
enum { WORKSPACE_BYTES = 128 * 1024 };

// False, and nothing is run, if the stack cannot be mapped, if this thread is on it already, or if
// its holder seems to be gone.
bool workspace_run(void (*work)(void *), void *argument);

// Whether this thread is on that stack.
bool workspace_is_entered(void);

// Whether the stack starts there, and no thread is on it.
bool workspace_lies_idle_at(uintptr_t address);

// Keeps fork from copying a report that is half made. Call it before any other fork handler is
// registered, so that this lock is the last one that fork takes.
void workspace_start(void);
