#include "reclaim/condition.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static void futex(struct condition *condition, int operation, uint32_t value) {
    int saved_errno = errno;
    syscall(SYS_futex, &condition->changes, operation, value, NULL);
    errno = saved_errno;
}

void condition_wait(struct condition *condition, struct lock *lock) {
    uint32_t seen = condition->changes;
    condition->has_sleepers = true;
    lock_release(lock);
    futex(condition, FUTEX_WAIT_PRIVATE, seen);
    lock_acquire(lock);
}

void condition_wake_all(struct condition *condition) {
    if (condition->has_sleepers) {
        condition->has_sleepers = false;
        condition->changes++;
        futex(condition, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
}
