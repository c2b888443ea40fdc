// The time by which things expire, in nanoseconds.
#pragma once

#include "os/clock.h"

// As a deadline, and as a length of time.
#define NEVER UINT64_MAX

// How much to let go of.
enum dropping { DROP_DUE, DROP_UNPINNED, DROP_ALL };

// The clock may be the program's, so call with no lock held.
uint64_t expiry_now(void);

// The program writes 0 for never.
static inline uint64_t duration_of(uint64_t milliseconds) {
    return milliseconds == 0 || milliseconds > NEVER / MILLISECOND ? NEVER
                                                                   : milliseconds * MILLISECOND;
}

static inline uint64_t deadline_after(uint64_t now, uint64_t duration) {
    return duration > NEVER - now ? NEVER : now + duration;
}

static inline uint64_t earlier(uint64_t first, uint64_t second) {
    return first < second ? first : second;
}
