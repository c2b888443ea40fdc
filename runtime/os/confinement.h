// Notices when the program is about to set a seccomp filter, which may forbid what a sweep calls.
#pragma once

#include "os/base.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Set once, at start.
INTERNAL void (*before_confinement)(void);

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
