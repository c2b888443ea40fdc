// Where reports go and in what form, and the reporter's part in the life of the process.
#pragma once

#include "options/options.h"

// At start-up, and whenever the default heap's options change. One thread at a time.
void reporter_configure(const struct options *options);
// In a fork child, which starts with no violation to its name.
void reporter_forget(void);
