#pragma once

#include "os/base.h"

#include <time.h>

// In nanoseconds.
#define MILLISECOND ((uint64_t)1000 * 1000)
#define SECOND (1000 * MILLISECOND)

// Whole seconds from an arbitrary start. The coarse clock is read without a system call.
static inline uint64_t clock_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec;
}

static inline uint64_t clock_nanoseconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
