// Whether every thread's stack is a mapping that glibc has made for it alone.
#pragma once

#include "os/base.h"

// Set by a wrapper, which only the shared library has.
INTERNAL bool stack_was_supplied;

bool stacks_are_glibcs(void);
