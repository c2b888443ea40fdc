// Makes a call again, for the time that it has left, when only a stop has made it fail with EINTR.
#pragma once

#include "os/interruption.h"
#include "os/next.h"

#include <time.h>

struct wait {
    uint64_t start;   // in nanoseconds, like `elapsed`
    uint64_t elapsed; // 0 until there has been a stop
    bool holds_stops;
    struct timespec left;
};

enum { NANOSECONDS_PER_SECOND = 1000000000, MILLION = 1000000 };

// Twice the longest tick of the kernel's.
enum { COARSE_CLOCK_LAG = 20 * MILLION };

// glibc's own clock, because the kernel's timeouts do not follow one that a library fakes.
FAST_PATH uint64_t wait_read_clock(clockid_t clock) {
    struct timespec now;
    NEXT_ONCE(clock_gettime, libc_function("clock_gettime"))(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// Not before the present, and cheap.
FAST_PATH uint64_t wait_rough_start(void) {
    return wait_read_clock(CLOCK_MONOTONIC_COARSE) + COARSE_CLOCK_LAG;
}

// A process that is never stopped does not pay for the exact time.
FAST_PATH uint64_t wait_start(void) {
    return UNLIKELY(PEEK(interruptions_have_begun)) ? wait_read_clock(CLOCK_MONOTONIC)
                                                    : wait_rough_start();
}

uint64_t wait_elapsed_since(uint64_t start);
struct timespec wait_time_left(struct timespec timeout, uint64_t elapsed);

FAST_PATH int wait_milliseconds_left(const struct wait *wait, int timeout) {
    return LIKELY(wait->elapsed == 0) || timeout <= 0
               ? timeout
               : (int)excess_over((size_t)timeout, wait->elapsed / MILLION);
}

// The timeout is read only after the kernel has accepted it.
FAST_PATH const struct timespec *wait_timespec_left(struct wait *wait,
                                                    const struct timespec *timeout) {
    if (LIKELY(wait->elapsed == 0) || timeout == NULL) {
        return timeout;
    }
    wait->left = wait_time_left(*timeout, wait->elapsed);
    return &wait->left;
}

// A call that sets a mask promises to lose no signal. A stop that came just as the program's
// handler returned would pass for the cause of its EINTR, so stops are let in by that mask alone.
bool wait_hold_stops(void);
void wait_admit_stops(void);

FAST_PATH void wait_prepare(struct wait *wait, const sigset_t *mask) {
    if (UNLIKELY(PEEK(interruptions_have_begun)) && mask != NULL && !wait->holds_stops) {
        wait->holds_stops = wait_hold_stops();
    }
    interruption_forget();
}

FAST_PATH bool wait_goes_on(struct wait *wait, long result) {
    if (interruption_take(result < 0 ? result : 0)) {
        wait->elapsed = wait->start != 0 ? wait_elapsed_since(wait->start) : 0;
        return true;
    }
    if (UNLIKELY(wait->holds_stops)) {
        wait_admit_stops();
    }
    return false;
}

// `call` gives a negative number when it fails. It may use `wait`, as the two macros below do.
// `mask` is the signal mask that it sets, or NULL.
#define RESUMED_WAIT(is_timed, mask, call)                           \
    ({                                                               \
        struct wait wait = {.start = (is_timed) ? wait_start() : 0}; \
        __typeof__(call) waited;                                     \
        do {                                                         \
            wait_prepare(&wait, mask);                               \
            waited = (call);                                         \
        } while (wait_goes_on(&wait, waited));                       \
        waited;                                                      \
    })
#define MILLISECONDS_LEFT(timeout) wait_milliseconds_left(&wait, timeout)
#define TIME_LEFT(timeout) wait_timespec_left(&wait, timeout)

// For a call with no timeout, or with a deadline.
#define RESUMED(call) RESUMED_WAIT(false, NULL, call)
