// The program's callback.
#pragma once

#include "report/report.h"

// Whether this thread has entered the callback and not come back. It may have left by longjmp.
bool callback_may_be_running(void);

// Gives the action that the callback chooses, or the report's own if there is no callback or the
// violation is inside it. If callback_may_be_running, the report must have its stack.
moat_action callback_ask(const struct report *report);
