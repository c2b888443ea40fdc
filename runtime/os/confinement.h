// Notices when the program is about to set a seccomp filter. That may forbid what a sweep calls,
// and the *rare calls*: those that the heap can do without, and that glibc's allocator does not
// make.
#pragma once

#include "os/base.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Set once, at start.
INTERNAL void (*before_confinement)(void);

// The static library sees only the filters that are set through prctl. It makes no rare calls,
// unless an option asks for them.
void rare_calls_ask_for(void);

// Whether they may be made. If so, rare_calls_end must soon follow.
bool rare_calls_begin(void);
void rare_calls_end(void);
// For good. Waits for any that are under way.
void rare_calls_give_up(void);
// In a fork child.
void rare_calls_forget_threads(void);

// Before a system call, with its first three arguments. A call without a filter is a probe.
FAST_PATH void confinement_watch(long number, long first, long second, long third) {
    bool is_prctl = number == SYS_prctl && (int)first == PR_SET_SECCOMP;
    if (UNLIKELY(is_prctl || number == SYS_seccomp) && before_confinement != NULL) {
        bool is_filter =
            is_prctl ? second == SECCOMP_MODE_FILTER : (int)first == SECCOMP_SET_MODE_FILTER;
        if (is_filter && third != 0) {
            before_confinement();
        }
    }
}
