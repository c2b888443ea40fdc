// Sleeps, which go on after a stop.
#include "guard/arguments.h"
#include "guard/wait.h"

#include <threads.h>
#include <unistd.h>

// The kernel's remainder goes elsewhere first. The program's must stay as it is unless its own
// signal ends the sleep, and may be the request itself.
static bool give_remainder(struct timespec *to, const struct timespec *remainder) {
    if (to == NULL) {
        return true;
    }
    if (!can_inspect(to, sizeof *to, &(uintptr_t){0})) {
        return false;
    }
    *to = *remainder;
    return true;
}

GUARDED(int, nanosleep, const struct timespec *time, struct timespec *remainder) {
    struct timespec rest;
    int result = RESUMED_WAIT(true, NULL, NEXT(nanosleep)(TIME_LEFT(time), &rest));
    return result < 0 && errno == EINTR && !give_remainder(remainder, &rest) ? fail_with(EFAULT)
                                                                             : result;
}

GUARDED(int, thrd_sleep, const struct timespec *time, struct timespec *remainder) {
    enum { INTERRUPTED = -1, FAILED = -2 };
    struct timespec rest;
    int result = RESUMED_WAIT(true, NULL, NEXT(thrd_sleep)(TIME_LEFT(time), &rest));
    return result == INTERRUPTED && !give_remainder(remainder, &rest) ? FAILED : result;
}

GUARDED(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *time,
        struct timespec *remainder) {
    if (flags & TIMER_ABSTIME) {
        return -RESUMED(-NEXT(clock_nanosleep)(clock, flags, time, remainder));
    }
    struct timespec rest;
    int error;
    if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) {
        error =
            -RESUMED_WAIT(true, NULL, -NEXT(clock_nanosleep)(clock, flags, TIME_LEFT(time), &rest));
    } else { // it runs at a pace of its own, so only the kernel knows what is left
        do {
            interruption_forget();
            error = NEXT(clock_nanosleep)(clock, flags, time, &rest);
            time = &rest;
        } while (interruption_take(-error));
    }
    return error == EINTR && !give_remainder(remainder, &rest) ? EFAULT : error;
}

GUARDED(int, usleep, useconds_t microseconds) {
    return RESUMED_WAIT(true, NULL,
                        NEXT(usleep)((useconds_t)excess_over(microseconds, wait.elapsed / 1000)));
}

// Its result does not tell whether it was interrupted, and it takes no fraction of a second.
GUARDED(unsigned, sleep, unsigned seconds) {
    uint64_t start = wait_start();
    interruption_forget();
    unsigned result = NEXT(sleep)(seconds);
    if (!interruption_take(-1)) {
        return result;
    }
    struct timespec rest =
        wait_time_left((struct timespec){.tv_sec = seconds}, wait_elapsed_since(start));
    return guarded_nanosleep(&rest, &rest) == 0 ? 0 : (unsigned)rest.tv_sec;
}
