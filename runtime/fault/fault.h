// Explains crashes, and recovers from them inside moat_try.
#pragma once

#include "options/options.h"

// At start-up, and whenever the default heap's options change. One thread at a time.
void fault_configure(const struct options *options);

// moat_try, once fault_configure has run.
int fault_try(void (*work)(void *), void *argument);
