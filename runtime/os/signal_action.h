// A signal's disposition in the kernel's form. glibc's sigaction refuses its own signals.
#pragma once

#include "os/base.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

struct signal_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline struct signal_action signal_action_of(int signal) {
    struct signal_action action = {0};
    syscall(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

static inline bool signal_action_set(int signal, const struct signal_action *action) {
    return syscall(SYS_rt_sigaction, signal, action, NULL, sizeof action->mask) == 0;
}

static inline bool signal_action_is_handler(const struct signal_action *action) {
    uintptr_t handler = (uintptr_t)action->handler;
    return handler != (uintptr_t)SIG_DFL && handler != (uintptr_t)SIG_IGN;
}
