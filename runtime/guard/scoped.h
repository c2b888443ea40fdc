// Things that a wrapper holds for one piece of work. They are released on cancellation too,
// and on a longjmp, which is how a report leaves through moat_try.
#pragma once

#include "os/base.h"

#include <stdio.h>

// Lends `bytes` of memory, aligned for any type, from the stack or from a mapping.
// Returns the work's result, or -1 with errno set if there is no memory.
int with_scratch(size_t bytes, int (*work)(void *scratch, void *context), void *context);

int with_stream_locked(FILE *stream, int (*work)(void *context), void *context);
