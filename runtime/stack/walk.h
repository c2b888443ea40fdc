// The unwinder. It gives a stack as the ids of its sites, and none at all only if memory is short.
#pragma once

#include "stack/memo.h"
#include "stack/site.h"
#include "stack/step.h"

struct trail {
    size_t depth;
    record_id sites[STACK_DEPTH];
};

// The words that decided a walk. See memo.h.
struct evidence {
    uintptr_t sp;       // where the walk began
    uintptr_t fp_place; // where the frame pointer was last read; 0 if it needs no clue
    size_t count;       // more than MEMO_CLUES if they do not tell the whole story
    clue clues[MEMO_CLUES];
};

// Goes on from a cursor in Moat's own code, for at most `depth` frames. `evidence` may be NULL.
void walk_from(struct trail *trail, struct cursor *cursor, const void *return_address, size_t depth,
               struct evidence *evidence);

// As stack_capture and stack_capture_interrupted.
void walk_from_call(struct trail *trail, const void *return_address);
void walk_from_signal(struct trail *trail, const ucontext_t *context);

// Whether one of the nearest callers is the function that `site` returns to, was called with the
// stack pointer at `cfa`, and has `variable` in its frame.
bool walk_finds_frame(const void *cfa, const void *site, const void *variable);

void trail_expand(struct stack *stack, const record_id *trail, size_t depth);
