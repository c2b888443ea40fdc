// Blocks too large, or too aligned, for a slab. Each is a run of units, described by its map
// entries alone. These functions take their locks themselves.
#pragma once

#include "heap/lookup.h"

struct request {
    size_t size;
    size_t alignment; // a power of two
    enum family family;
    bool zeroed;
    bool growing;    // for realloc, which will probably ask for more again
    size_t argument; // for the block's note: calloc's count, an alignment, or realloc's old block
};

// NULL if memory is short. `replacing`: this thread's last large call was a free.
char *large_allocate(struct request request, size_t lane, bool replacing);

// For sample.c too.
enum pool pool_of_lane(size_t lane);
unsigned large_marks(enum pool pool, enum family family);
// Makes a new block live in a run that has just been taken.
void large_commission(struct block block, struct run run, bool zeroed, size_t lane);

// Makes a live block read as freed. False if another thread has changed it since the lookup.
bool large_claim(struct block block, size_t lane);
// The program may have protected a block, or kept it from this process with MADV_DONTFORK.
bool large_canary_is_readable(struct block block);
// For a claimed block: whether its canary is whole.
bool large_is_intact(struct block block);
// For a claimed block.
void large_release(struct block block, size_t lane);
// The same, but its addresses are never used again.
void large_retire(struct block block, size_t lane);

// For a thread that ends: lets go of the runs that were kept for its arena.
void large_abandon(size_t lane);

// Resizes a live block without copying it, and returns where it is. NULL leaves it as it was.
char *large_resize(struct block block, size_t size, size_t lane);
