// Holds every lock across fork, so that the child can allocate at once.
#pragma once

#include "os/lock.h"

// Held while options change. Taken before the heap's locks.
INTERNAL struct lock options_lock;

void fork_start(void);
