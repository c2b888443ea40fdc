// memset and memmove for the heap itself, which works on slots that are not live. These never pass
// through the libc guard.
#pragma once

#include "os/base.h"

INTERNAL void *(*bytes_fill)(void *to, int byte, size_t count);
INTERNAL void *(*bytes_copy)(void *to, const void *from, size_t count);

// Before either is used.
void bytes_start(void);
