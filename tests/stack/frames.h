// What the stack tests share.
#pragma once

#include "stack/store.h"

#undef KIB
#undef MIB
#undef COUNT_OF
#include "support/support.h"

#define APART __attribute__((noinline))
// After a call, so that it is not made into a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

// The innermost frame is the call to this.
void capture_here(struct stack *stack);
stack_id record_here(void);

// Whether the frame stands for this address, in what is loaded there now.
bool frame_is_at(struct frame frame, uintptr_t address);
void require_same_stack(const struct stack *stack, const struct stack *wanted);
bool ends_with(const char *text, const char *end);

// Captures and records the caller's stack, which must be what glibc's backtrace() finds.
void require_stack_as_glibc(void);
size_t comparisons_made(void);
