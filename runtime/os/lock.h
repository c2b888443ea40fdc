// A mutex that spins briefly and then sleeps on a futex. All zeros is unlocked. Keeps errno.
#pragma once

#include "os/base.h"

struct lock {
    uint32_t word;
};

void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

// Whether this thread holds any lock, or is about to. A signal handler asks before it takes one.
bool lock_is_any_held(void);

// The thread that forks holds every lock, yet other libraries' fork handlers may allocate on it.
// While `holding` is true, this thread's lock calls do nothing.
void lock_set_holding_all(bool holding);

// A thread cannot be stopped while its child of vfork runs, or waits for a lock. Whoever is about
// to take locks and stop the threads watches for that.
void lock_watch_for_borrowers(bool watches);
bool lock_holds_up_a_borrower(void);
