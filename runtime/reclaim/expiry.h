// Expiry in all caches and discardable blocks. Any thread may call, with no lock held. Both run the
// program's callbacks, which may need as much stack as on a thread of its own.
#pragma once

#include "os/base.h"

// Drops all that is due. Returns the nanoseconds until the next deadline, or UINT64_MAX if none.
uint64_t expiry_run(void);

// Memory is short: drops all that is not pinned.
void expiry_shed(void);
