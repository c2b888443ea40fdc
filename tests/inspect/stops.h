// Stops the other threads as a scan does, but with no lock held: do not allocate meanwhile.
#pragma once

#include "inspect/world.h"

#include <sys/types.h>

// The tests' own helpers have these too.
#undef KIB
#undef MIB

int try_stop(struct world *world);
void resume(void);

// It must succeed.
struct world stop(void);
// Gives how many threads were stopped.
size_t stop_and_resume(void);

// A thread that stops the others again and again. The end gives how often it did.
void start_storm(void);
size_t end_storm(void);

// Waits until the thread whose id appears at `id` is in that state, as /proc spells it.
void await_state(const _Atomic pid_t *id, char state);
// The same for a sleep other than at a stop.
void await_sleep(const _Atomic pid_t *id);
