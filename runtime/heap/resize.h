// realloc in full. A block stays in its heap. Keeps errno.
#pragma once

#include "heap/block.h"

// `size` is not 0. NULL if memory is short or the pointer is bad, and then nothing has changed.
void *block_reallocate(struct cache *cache, void *pointer, size_t size, struct call call);
