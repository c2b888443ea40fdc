#include "guard/wait.h"

#include "os/signal_mask.h"

#include <pthread.h>

uint64_t wait_elapsed_since(uint64_t start) {
    return excess_over(wait_read_clock(CLOCK_MONOTONIC), start);
}

struct timespec wait_time_left(struct timespec timeout, uint64_t elapsed) {
    timeout.tv_sec -= (time_t)(elapsed / NANOSECONDS_PER_SECOND);
    timeout.tv_nsec -= (long)(elapsed % NANOSECONDS_PER_SECOND);
    if (timeout.tv_nsec < 0) {
        timeout.tv_nsec += NANOSECONDS_PER_SECOND;
        timeout.tv_sec--;
    }
    return timeout.tv_sec < 0 ? (struct timespec){0} : timeout;
}

bool wait_hold_stops(void) {
    pthread_testcancel(); // or the thread would run its clean-up with stops held
    return !(signal_mask_change(SIG_BLOCK, SIGNAL_BIT(STOP_SIGNAL)) & SIGNAL_BIT(STOP_SIGNAL));
}

void wait_admit_stops(void) {
    signal_mask_change(SIG_UNBLOCK, SIGNAL_BIT(STOP_SIGNAL));
}
