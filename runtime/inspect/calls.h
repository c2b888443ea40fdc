// Which calls record=calls and record=samples keep, and what of them. All of these keep errno.
//
// A free is recorded before it happens and an allocation after, so no address seems to be reused
// while it is live.
#pragma once

#include "heap/block.h"
#include "options/record.h"

// The rest are for when this is true.
FAST_PATH bool calls_are_recorded(void) {
    return record_kind(setting(OPTION_RECORD)) >= RECORD_CALLS;
}

// `block` is NULL if the call has failed.
void calls_note_allocation(const void *block, size_t size, size_t argument, struct call call);
// `pointer` is anything at all.
void calls_note_free(const void *pointer, size_t claimed_size, struct call call);
// For a call that changes nothing because of its arguments. `passed` may be NULL.
void calls_note_refusal(const void *passed, size_t size, size_t argument, struct call call);
// block_reallocate, recorded.
void *calls_reallocate(struct cache *cache, void *pointer, size_t size, struct call call);
