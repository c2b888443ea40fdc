// Stacks for the fault handler, which cannot count on the one that it interrupts.
#pragma once

#include "os/base.h"

#include <signal.h>

// May be called again. Comes before the others.
void signal_stacks_start(void);

// Gives this thread an alternate stack until it ends, in use whenever the program has set none.
// Does nothing if it has one, or if memory is short.
void signal_stack_provide(void);

// sigaltstack, as it would be if Moat's stack were not there.
int signal_stack_exchange(const stack_t *wanted, stack_t *before);

// Calls work(argument) with every signal blocked, on a fresh stack if there is memory for one.
void signal_stack_borrow(void (*work)(void *), void *argument);
