// What is known of only a few blocks: where they were allocated and freed, and their handle.
//
// A slab gets notes with the first block that needs one. Its map entries then say TAG_SLOW_SLAB, so
// that no free passes them by. Any other block's note is in the record of its first unit.
#pragma once

#include "heap/lookup.h"
#include "report/violation.h"

struct origin {
    struct call call;
    size_t argument;
    uint32_t weight;
};

// For a new block, or one that realloc has changed in place. Its handles end. With `origin` NULL,
// it gets no note, and loses any that it has.
void note_allocation(struct block block, const struct settings *own, const struct origin *origin);
// For a block that has just been seized. Its handles end, and if it has a stack, the caller's is
// recorded beside it, unless the options ask only for those that allocate.
void note_free(struct block block, const struct settings *own, struct call call);

// The order of the latest block to get a stack.
uint64_t note_last_order(void);

// The generation of a live block's handles, which this begins. 0 if memory is short.
uint64_t note_generation(struct block block);

// The rest need the window's lock.

// All zeros if nothing is known.
struct note note_read(struct block block);
void note_clear(struct note *note);
// For a slab that is going.
void notes_release(struct slab *slab);

// False until the first note is made.
bool notes_exist(void);
