#include "os/confinement.h"

#include "os/linkage.h"
#include "os/task.h"

#include <errno.h>

void (*before_confinement)(void);

static bool is_asked_for;
static bool is_filtered;
static unsigned callers;

void rare_calls_ask_for(void) {
    POKE(is_asked_for, true);
}

// Either the caller sees the filter, or the thread that sets it sees the caller.
bool rare_calls_begin(void) {
    __atomic_add_fetch(&callers, 1, __ATOMIC_SEQ_CST);
    bool allowed = (is_shared_library() || PEEK(is_asked_for)) &&
                   !__atomic_load_n(&is_filtered, __ATOMIC_SEQ_CST);
    if (!allowed) {
        rare_calls_end();
    }
    return allowed;
}

void rare_calls_end(void) {
    __atomic_sub_fetch(&callers, 1, __ATOMIC_SEQ_CST);
}

void rare_calls_give_up(void) {
    enum { MOST_LOOKS = 1000 }; // the caller may be this thread, interrupted by a signal
    static const struct timespec pause = {.tv_nsec = 1000 * 1000};
    // A filter that is already there may forbid the calls below.
    if (PEEK(is_filtered) || task_is_borrowing()) {
        return;
    }
    int saved_errno = errno;
    __atomic_store_n(&is_filtered, true, __ATOMIC_SEQ_CST);
    for (int look = 0; look < MOST_LOOKS && __atomic_load_n(&callers, __ATOMIC_SEQ_CST); look++) {
        syscall(SYS_nanosleep, &pause, NULL);
    }
    errno = saved_errno;
}

void rare_calls_forget_threads(void) {
    callers = 0;
}
