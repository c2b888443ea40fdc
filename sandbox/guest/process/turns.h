// How each side passes the turn, and waits to get it back.
#ifndef MOAT_GUEST_TURNS_H
#define MOAT_GUEST_TURNS_H

#include "mailbox.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum way_of_waiting { WAIT_ADAPTIVELY, WAIT_SPINNING, WAIT_SLEEPING };

enum {
    // Longer than it takes to wake the other side, or two sleepers would never begin to spin.
    ADAPTIVE_SPIN_NS = 100 * 1000,
    LONGEST_SPIN_NS = 10 * 1000 * 1000,
    LOOKS_BETWEEN_YIELDS = 64,
    MISSES_BEFORE_SLEEPING = 4,
    WAITS_BETWEEN_TRIES = 16,
};

struct waiter {
    enum way_of_waiting way;
    unsigned misses; // waits since spinning last paid
};

static inline int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// The release pairs with the acquire in has_turn.
static inline void pass_turn(struct mailbox *box, enum turn to) {
    __atomic_store_n(&box->processors[!to], (uint16_t)(sched_getcpu() + 1), __ATOMIC_RELAXED);
    if ((__atomic_exchange_n(&box->turn, to, __ATOMIC_RELEASE) & TURN_HAS_SLEEPER) != 0) {
        syscall(SYS_futex, &box->turn, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
}

static inline bool has_turn(const struct mailbox *box, enum turn side) {
    return (__atomic_load_n(&box->turn, __ATOMIC_ACQUIRE) & TURN_OF_HOST) == (uint32_t)side;
}

static inline bool look_for_turn(const struct mailbox *box, enum turn side) {
    for (int look = 0; look < LOOKS_BETWEEN_YIELDS; look++) {
        if (has_turn(box, side)) {
            return true;
        }
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        __asm__ volatile("isb");
#endif
    }
    return false;
}

// It yields, because the other side may be waiting for this very processor.
static inline bool spin_until(const struct mailbox *box, enum turn side, int64_t most_ns) {
    if (look_for_turn(box, side)) {
        return true;
    }
    const int64_t end = monotonic_ns() + most_ns;
    for (sched_yield(); monotonic_ns() < end; sched_yield()) {
        if (look_for_turn(box, side)) {
            return true;
        }
    }
    return false;
}

static inline bool spin_for_turn(const struct mailbox *box, enum turn side, struct waiter *waiter) {
    if (waiter->way != WAIT_ADAPTIVELY) {
        return waiter->way == WAIT_SPINNING && spin_until(box, side, LONGEST_SPIN_NS);
    }
    // Under Linux's fair scheduler, yielding often does not let the other side run.
    if (__atomic_load_n(&box->processors[side], __ATOMIC_RELAXED) ==
        __atomic_load_n(&box->processors[!side], __ATOMIC_RELAXED)) {
        return false;
    }
    const bool is_worth_trying =
        waiter->misses < MISSES_BEFORE_SLEEPING || waiter->misses % WAITS_BETWEEN_TRIES == 0;
    const bool has_paid = is_worth_trying && spin_until(box, side, ADAPTIVE_SPIN_NS);
    waiter->misses = has_paid ? 0 : waiter->misses + 1;
    return has_paid;
}

// It may return early. `most` may be NULL.
static inline bool sleep_for_turn(struct mailbox *box, enum turn side,
                                  const struct timespec *most) {
    const uint32_t seen = __atomic_or_fetch(&box->turn, TURN_HAS_SLEEPER, __ATOMIC_RELAXED);
    if ((seen & TURN_OF_HOST) != (uint32_t)side) {
        syscall(SYS_futex, &box->turn, FUTEX_WAIT, seen, most, NULL, 0);
    }
    return has_turn(box, side);
}

#endif
