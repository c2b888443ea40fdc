// What the option `record` does when the process starts, forks and ends.
#pragma once

#include "os/base.h"

void recorder_start(void);

// Whether recorder_finish has anything to do.
bool recorder_is_needed(void);
// Ends a trace or a profile, or writes the snapshot. Only a process's first call counts, and none
// from a child of vfork or a signal handler that has interrupted Moat. Keeps errno. `floor` is as
// in a struct scan.
void recorder_finish(uintptr_t floor);

// Before the program sets a seccomp filter, which may forbid what a recording calls.
void recorder_give_up(void);
bool recorder_has_given_up(void);
