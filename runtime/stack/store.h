// Keeps each distinct stack once, for good. As safe to call as stack_capture.
#pragma once

#include "stack/stack.h"

typedef uint32_t stack_id; // 0 is "unknown"

// Captures at most `depth` frames, and stores them with the name of the function that was called,
// which must last. 0 if the store is full or memory is short.
stack_id stack_record(const char *function, const void *return_address, size_t depth);
// The same, for a thread that does it all the time. It maps a table of 9 MiB.
stack_id stack_record_call(const char *function, const void *return_address, size_t depth);

// An unknown stack has a depth of 0, and NULL for its function.
void stack_recall(struct stack *stack, stack_id id);
const char *stack_function(stack_id id);
// Where its frames were in memory. Returns its depth.
size_t stack_addresses(const void *addresses[STACK_DEPTH], stack_id id);
