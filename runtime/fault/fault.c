#include "fault/fault.h"

#include "fault/crash.h"
#include "fault/disposition.h"
#include "fault/signal_stack.h"
#include "os/recovery.h"

#include <errno.h>

void fault_configure(const struct options *options) {
    int saved_errno = errno;
    bool explains = options->value[OPTION_FAULT_HANDLER];
    POKE(crash_dumps_memory, options->value[OPTION_DUMP_MEMORY]);
    signal_stacks_start();
    if (explains != disposition_has_duty(DUTY_EXPLAIN)) {
        if (explains) {
            signal_stack_provide();
        }
        disposition_set_duty(DUTY_EXPLAIN, explains);
    }
    errno = saved_errno;
}

int fault_try(void (*work)(void *), void *argument) {
    static bool is_on_duty;
    int saved_errno = errno;
    // Pairs with the release below: until the handlers are in place, each thread installs them.
    if (UNLIKELY(!__atomic_load_n(&is_on_duty, __ATOMIC_ACQUIRE))) {
        disposition_set_duty(DUTY_RECOVER, true);
        __atomic_store_n(&is_on_duty, true, __ATOMIC_RELEASE);
    }
    signal_stack_provide();
    errno = saved_errno;
    return recovery_try(work, argument);
}
