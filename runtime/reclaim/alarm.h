// A sleep that another thread can cut short. Read the count first, then look for work, then sleep.
#pragma once

#include "os/clock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct alarm {
    uint32_t rings;
};

// Pairs with the release in alarm_ring.
static inline uint32_t alarm_count(const struct alarm *alarm) {
    return __atomic_load_n(&alarm->rings, __ATOMIC_ACQUIRE);
}

static inline void alarm_sleep(struct alarm *alarm, uint32_t count, uint64_t nanoseconds) {
    struct timespec limit = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    syscall(SYS_futex, &alarm->rings, FUTEX_WAIT_PRIVATE, count, &limit);
}

static inline void alarm_ring(struct alarm *alarm) {
    __atomic_add_fetch(&alarm->rings, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &alarm->rings, FUTEX_WAKE_PRIVATE, 1, NULL);
}
