// The places that moat_try has marked on this thread's stack, and the way back to them.
#pragma once

#include "os/base.h"

struct mark;

// NULL outside recovery_try.
INTERNAL THREAD_LOCAL struct mark *recovery_innermost;

// Calls work(argument) with the signals of faults unblocked. Returns 0, or what recovery_escape was
// given, and then the signal mask and the floating-point controls are as they were at the start.
int recovery_try(void (*work)(void *), void *argument);

// Whether recovery_escape would leave.
bool recovery_is_possible(void);

// Makes the innermost moat_try return `signal`. Returns only if there is none, if it has been
// overwritten, if this thread holds one of Moat's locks, or in a child of vfork.
void recovery_escape(int signal);
