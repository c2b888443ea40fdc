// quarantine=sweep: scans when the heap asks for it, and releases what no pointer leads to.
//
// There is no thread for this. Whichever comes by, in malloc or free, does the next step. All of
// these keep errno, and do nothing in a thread that holds a lock.
#pragma once

#include "heap/waiting.h"
#include "os/pages.h"

void sweep_step(void);

FAST_PATH void sweep_attend(void) {
    if (UNLIKELY(PEEK(waiting.wants_attention))) {
        sweep_step();
    }
}

// A whole sweep of all that waits now. False if nothing ever has, or it could not be done.
bool sweep_now(void);

// Before the program sets a seccomp filter. From then on, all that has waited is released unseen.
void sweep_give_up_scans(void);
// In a child of fork, whose parent may have had a thread at work.
void sweep_forget(void);

// For when a request has failed for want of memory: whether it is worth making again.
static inline bool sweep_makes_room(size_t size) {
    return PEEK(waiting.has_begun) && size < address_space_size / 4 && sweep_now();
}
