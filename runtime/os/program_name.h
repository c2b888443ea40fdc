// The last part of argv[0], as it was at the start. Servers write their title over the original.
#pragma once

#include "os/base.h"

// Before there are threads. `first_argument` may be NULL.
void program_name_keep(const char *first_argument);
const char *program_name(void);
