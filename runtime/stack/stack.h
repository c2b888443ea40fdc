// Call stacks. Capturing one takes no lock, calls no malloc, needs little stack, keeps errno, and
// is safe in a signal handler. A damaged stack ends early, and never faults.
#pragma once

#include "os/base.h"

#include <ucontext.h>

enum { STACK_DEPTH = 32, BUILD_ID_BYTES = 32 };

// A program or library. The record is never freed, so it outlives dlclose.
struct image {
    const char *path;
    size_t build_id_bytes; // 0 if it has none
    uint8_t build_id[BUILD_ID_BYTES];
    bool is_runtime; // libc, the loader, the C++ runtime or Moat, where a bug is seldom at home
};

// An instruction: the one that faulted, or a byte inside a call.
struct frame {
    const struct image *image; // NULL in code that belongs to none
    uintptr_t offset;          // as addr2line takes it; without an image, the address
};

static inline bool is_in_runtime(struct frame frame) {
    return frame.image != NULL && frame.image->is_runtime;
}

struct stack {
    size_t depth;
    struct frame frames[STACK_DEPTH];
};

// The innermost frame is the call that will return to `return_address`. There is always that one.
void stack_capture(struct stack *stack, const void *return_address);
// The innermost frame is the instruction that a signal interrupted.
void stack_capture_interrupted(struct stack *stack, const ucontext_t *context);
