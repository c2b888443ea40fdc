// Matches stacks against the option `suppress`.
#pragma once

#include "stack/stack.h"

// `patterns` is that option's value. Frames that were seen lately are judged without a lock.
bool suppression_covers(size_t patterns, const struct stack *stack);
