// malloc and free in full: every size, every option, and every way to be wrong. All keep errno.
#pragma once

#include "heap/cache.h"
#include "heap/large.h"
#include "heap/misuse.h"

#include <sys/single_threaded.h>

// From the heap that `cache` belongs to, which may be no_cache. NULL if memory is short.
void *block_allocate(struct cache *cache, struct request request, struct call call);

// In the rest, `cache` is the calling thread's own, or no_cache.

// `pointer` is anything but NULL. Returns whether it was freed.
bool block_free(struct cache *cache, void *pointer, struct claim claim, struct call call);

// For resize.c.

// block_allocate, when the sampler has been asked already.
void *block_allocate_as_chosen(struct cache *cache, struct request request, struct choice choice,
                               struct call call);

// The cache that serves a live block's heap. NULL, after a report, if `pointer` is not the start
// of `block`, or the heap is protected.
struct cache *block_admit(struct cache *cache, struct block block, const void *pointer,
                          struct call call);
// Changes a live slot's state. False if careful, and another thread has freed it since the lookup.
// The releases pair with the acquire in verify.c.
FAST_PATH bool block_change_state(const struct settings *own, struct block block,
                                  slot_state state) {
    if (!is_careful(own) || __libc_single_threaded) {
        __atomic_store_n(block.state, state, __ATOMIC_RELEASE);
        return true;
    }
    slot_state found = PEEK(*block.state);
    while (state_is_live(found) &&
           !__atomic_compare_exchange_n(block.state, &found, state, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return state_is_live(found);
}

// Makes a block read as freed, so that this thread alone goes on with it. Reports if it cannot.
bool block_seize(const struct cache *cache, struct block block, struct call call);
