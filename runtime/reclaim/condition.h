// Waits for a change that is made under a lock. All zeros is ready for use. Keeps errno.
#pragma once

#include "os/lock.h"

struct condition {
    uint32_t changes;
    bool has_sleepers;
};

// Both need the lock. A wait lets go of it meanwhile, and may end for no reason.
void condition_wait(struct condition *condition, struct lock *lock);
void condition_wake_all(struct condition *condition);
