// Keeps each distinct stack once, for good. As safe to call as stack_capture.
#pragma once

#include "stack/stack.h"

typedef uint32_t stack_id; // 0 is "unknown"

// Captures and stores. 0 if the store is full or memory is short.
stack_id stack_record(const void *return_address);
// An unknown stack has a depth of 0.
void stack_recall(struct stack *stack, stack_id id);
