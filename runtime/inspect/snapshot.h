// A census, written as a recording.
#pragma once

#include "inspect/census.h"

// Scans the process, and then, with the program running again, writes to a file. Call it with no
// lock held. 0 or an errno value; if the scan fails, the recording has a warning that says why.
int snapshot_write(int descriptor, enum scope scope, uintptr_t floor);
