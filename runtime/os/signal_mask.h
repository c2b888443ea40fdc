// The thread's signal mask in the kernel's form, which is a sixteenth the size of a sigset_t.
#pragma once

#include "os/base.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal) - 1))
#define FAULT_SIGNALS \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

// `how` is as for sigprocmask. Returns the mask before.
static inline uint64_t signal_mask_change(int how, uint64_t signals) {
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
    return before;
}
