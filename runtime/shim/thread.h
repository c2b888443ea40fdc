// Gives each thread a cache, and takes it back when the thread ends.
#pragma once

#include "heap/private.h"

// no_cache until the thread has one, and again once its exit hook has run.
INTERNAL THREAD_LOCAL struct cache *own_cache;
// For the fast paths: the same, but no_cache while the thread uses a private heap.
INTERNAL THREAD_LOCAL struct cache *thread_cache;

void threads_start(void);

// Each creates the thread's cache if it is time to. They may return no_cache.
struct cache *thread_cache_to_allocate(void);
struct cache *thread_cache_to_free(void);

// Installs the hook for the thread's end. False if that cannot be done, or has run.
bool thread_will_be_seen_off(void);

// Makes malloc draw on `heap`, or on the default heap if that is NULL. 0 or EINVAL.
int thread_use_heap(struct moat_heap *heap);
