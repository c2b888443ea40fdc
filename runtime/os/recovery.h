// The places that moat_try has marked on this thread's stack, and the way back to them.
#pragma once

#include "os/base.h"

// Whether recovery_escape would leave.
bool recovery_is_possible(void);

// Makes the innermost moat_try return `signal`. Returns only if there is none, or if this thread
// holds one of Moat's locks.
void recovery_escape(int signal);
