// Whether every thread's stack is a mapping that glibc has made for it alone.
#pragma once

#include "os/base.h"

// The shared library has a wrapper, which defines the first and sets the second.
INTERNAL const bool stacks_are_watched __attribute__((weak));
INTERNAL bool stack_was_supplied;

bool stacks_are_glibcs(void);
