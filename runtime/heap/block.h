// malloc, free and realloc in full: every size, every option, and every way to be wrong.
// `cache` is the calling thread's, or no_cache. All keep errno.
#pragma once

#include "heap/cache.h"
#include "heap/large.h"
#include "report/violation.h"

// What the program says of a block as it frees it. Only strict and debug hold it to that.
struct claim {
    enum family family;
    size_t size;
};

// NULL if memory is short.
void *block_allocate(struct cache *cache, struct request request);

// `pointer` is anything but NULL.
void block_free(struct cache *cache, void *pointer, struct claim claim, struct call call);

// `size` is not 0. NULL if memory is short or the pointer is bad, and then nothing has changed.
void *block_reallocate(struct cache *cache, void *pointer, size_t size, struct call call);
