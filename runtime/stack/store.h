// Keeps each distinct stack once, for good. As safe to call as stack_capture.
#pragma once

#include "stack/stack.h"

typedef uint32_t stack_id; // 0 is "unknown"

// Captures and stores. 0 if the store is full or memory is short.
stack_id stack_record(const void *return_address);
// The same with at most `depth` frames, and the name of the function called, which must last.
stack_id stack_record_call(const char *function, const void *return_address, size_t depth);
// NULL if that was not recorded.
const char *stack_function(stack_id id);
// An unknown stack has a depth of 0.
void stack_recall(struct stack *stack, stack_id id);
