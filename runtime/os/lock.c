#include "os/lock.h"

#include "os/recovery.h"
#include "os/task.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNLOCKED, LOCKED, LOCKED_WITH_SLEEPERS };

// Locks are held for about a microsecond; sleeping and waking take several.
enum { SPINS_BEFORE_SLEEP = 200 };

// More than any code needs while it holds a lock, in steps that cannot skip a guard page.
enum { LOCKED_STACK_BYTES = 6 * 1024, PROBE_STEP = 2 * 1024 };

static THREAD_LOCAL bool holding_all;
static THREAD_LOCAL volatile unsigned held_count;

static unsigned watchers;
static bool has_borrower_waited;

void lock_watch_for_borrowers(bool watches) {
    __atomic_add_fetch(&watchers, watches ? 1U : -1U, __ATOMIC_RELAXED);
    if (!watches) {
        POKE(has_borrower_waited, false);
    }
}

bool lock_holds_up_a_borrower(void) {
    return PEEK(has_borrower_waited);
}

bool lock_is_any_held(void) {
    return held_count != 0;
}

void lock_set_holding_all(bool holding) {
    holding_all = holding;
}

static void futex(struct lock *lock, int operation, uint32_t value) {
    int saved_errno = errno;
    syscall(SYS_futex, &lock->word, operation, value, NULL);
    errno = saved_errno;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

// Each acquire here pairs with the release in lock_release.
static bool try_acquire(struct lock *lock) {
    uint32_t expected = UNLOCKED;
    return __atomic_compare_exchange_n(&lock->word, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static SLOW_PATH void wait_for(struct lock *lock) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        relax();
        if (PEEK(lock->word) == UNLOCKED && try_acquire(lock)) {
            return;
        }
    }
    while (__atomic_exchange_n(&lock->word, LOCKED_WITH_SLEEPERS, __ATOMIC_ACQUIRE) != UNLOCKED) {
        if (UNLIKELY(PEEK(watchers) != 0) && task_is_borrowing()) {
            POKE(has_borrower_waited, true);
        }
        futex(lock, FUTEX_WAIT_PRIVATE, LOCKED_WITH_SLEEPERS);
    }
}

// If the stack is about to overflow, it does so here, where moat_try can still recover.
static SLOW_PATH void probe_stack(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    for (size_t depth = PROBE_STEP; depth <= LOCKED_STACK_BYTES; depth += PROBE_STEP) {
        (void)*(const volatile char *)(here - depth);
    }
}

void lock_acquire(struct lock *lock) {
    if (holding_all) {
        return;
    }
    if (UNLIKELY(recovery_innermost != NULL) && held_count == 0) {
        probe_stack();
    }
    held_count++;
    if (__libc_single_threaded) {
        lock->word = LOCKED;
    } else if (!try_acquire(lock)) {
        wait_for(lock);
    }
}

void lock_release(struct lock *lock) {
    if (holding_all) {
        return;
    }
    if (__libc_single_threaded) {
        lock->word = UNLOCKED;
    } else if (__atomic_exchange_n(&lock->word, UNLOCKED, __ATOMIC_RELEASE) != LOCKED) {
        futex(lock, FUTEX_WAKE_PRIVATE, 1);
    }
    held_count--;
}
