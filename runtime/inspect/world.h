// Stops every other thread of the process for a moment, without ptrace.
#pragma once

#include "os/base.h"

struct stretch {
    uintptr_t start;
    uintptr_t end;
};

struct halted_thread {
    uintptr_t stack_pointer;  // where it was interrupted, less any red zone
    uintptr_t descriptor;     // its pthread_self
    struct stretch registers; // readable memory with all of them, vector registers included
};

// Valid until world_resume. The caller is not among them.
struct world {
    size_t count;
    const struct halted_thread *threads;
};

// One thread at a time, with every lock of the heap held and its own signals blocked. Calls no
// malloc, takes no lock of libc's, and changes errno. With no other thread it sends no signal.
// 0; or, with all threads running again, ETIMEDOUT if one did not stop, or another errno value if
// they cannot be listed.
int world_stop(struct world *world);
void world_resume(void);
