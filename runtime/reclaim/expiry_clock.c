#include "reclaim/expiry_clock.h"

#include "moat/cache.h"
#include "os/clock.h"

static uint64_t (*programs_clock)(void);

uint64_t expiry_now(void) {
    // Pairs with the release below.
    uint64_t (*now_ns)(void) = __atomic_load_n(&programs_clock, __ATOMIC_ACQUIRE);
    return now_ns != NULL ? earlier(now_ns(), NEVER - 1) : clock_nanoseconds();
}

EXPORT void moat_expiry_set_clock(uint64_t (*now_ns)(void)) {
    __atomic_store_n(&programs_clock, now_ns, __ATOMIC_RELEASE);
}
