#include "reclaim/expiry.h"

#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/size_class.h"
#include "moat/cache.h"
#include "reclaim/cache_registry.h"
#include "reclaim/discardable.h"
#include "reclaim/expiry_clock.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>

// A trim looks at the whole heap, so it waits until this share of that has been dropped.
enum { TRIM_SHARE = 8, LEAST_TRIM_BYTES = MIB };

static size_t untrimmed_bytes;

static bool is_unused(void) {
    return !caches_exist() && !discardables_exist();
}

// Returns how many bytes went.
static size_t drop(enum dropping dropping) {
    if (is_unused()) {
        return 0;
    }
    uint64_t now = dropping == DROP_DUE ? expiry_now() : 0;
    size_t bytes = caches_drop(dropping, now); // first, since a value may be pinning a block
    return bytes + discardables_drop(dropping, now);
}

static uint64_t time_to_next_deadline(void) {
    uint64_t deadline =
        is_unused() ? NEVER : earlier(caches_next_deadline(), discardables_next_deadline());
    if (deadline == NEVER) {
        return UINT64_MAX;
    }
    // What is overdue may be in another thread's hands, so the caller is not told to spin.
    uint64_t now = expiry_now();
    return deadline > now ? deadline - now : MILLISECOND;
}

uint64_t expiry_run(void) {
    drop(DROP_DUE);
    return time_to_next_deadline();
}

void expiry_shed(void) {
    drop(DROP_UNPINNED);
}

// free keeps a reserve for the program's next needs, and an idle program has none.
static void give_back(size_t dropped, size_t least) {
    if (dropped != 0 && setting(OPTION_TRIM) != TRIM_OFF &&
        __atomic_add_fetch(&untrimmed_bytes, dropped, __ATOMIC_RELAXED) >= least) {
        POKE(untrimmed_bytes, 0);
        malloc_trim(0);
    }
}

EXPORT int moat_expiry_tick(void) {
    int saved_errno = errno;
    size_t dropped = drop(DROP_DUE);
    give_back(dropped, max_size(LEAST_TRIM_BYTES, reserve_units_in_use() * UNIT / TRIM_SHARE));
    uint64_t wait = time_to_next_deadline();
    errno = saved_errno;
    return wait == UINT64_MAX ? -1 : (int)min_size((wait - 1) / MILLISECOND + 1, INT_MAX);
}

EXPORT void moat_expiry_shed(void) {
    int saved_errno = errno;
    give_back(drop(DROP_UNPINNED) + 1, 0); // what was dropped earlier may wait for a sweep
    errno = saved_errno;
}
