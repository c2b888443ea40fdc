// Memory for caches and discardable blocks: ordinary blocks of the default heap, whichever heap the
// thread uses. So scans follow their pointers, the libc guard knows their bounds, and they have
// canaries. Allocating and freeing may call the program's violation callback: hold no lock.
#pragma once

#include "os/base.h"

// Not zeroed. NULL if memory is short.
void *owned_allocate(size_t size);
// Takes NULL too. Keeps errno.
void owned_free(void *block);

// Whether a live block of at least `size` bytes starts there. It tells most stale handles.
bool owned_is_live(const void *block, size_t size);
