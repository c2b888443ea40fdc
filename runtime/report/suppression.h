// Matches stacks against the option `suppress`.
#pragma once

#include "stack/stack.h"

// `patterns` is that option's value. A stack that was seen lately is judged without a lock.
bool suppression_covers(size_t patterns, const struct stack *stack);
