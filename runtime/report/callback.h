// The program's callback.
#pragma once

#include "report/report.h"

// Gives the action that the callback chooses, or the report's own if there is no callback or the
// violation is inside it. A fault's report must have its stack.
moat_action callback_ask(const struct report *report);
