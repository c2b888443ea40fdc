// The unwinder. It gives a stack as the ids of its sites, and none at all only if memory is short.
#pragma once

#include "stack/site.h"

struct trail {
    size_t depth;
    record_id sites[STACK_DEPTH];
};

// As stack_capture and stack_capture_interrupted.
void walk_from_call(struct trail *trail, const void *return_address);
void walk_from_signal(struct trail *trail, const ucontext_t *context);

void trail_expand(struct stack *stack, const record_id *trail, size_t depth);
