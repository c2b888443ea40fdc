// Puts Moat's handler in front of the program's, and hides it from the program.
//
// Each handler that the program has named gets an entry point of its own, for ever, and the kernel
// is given that entry point. So the kernel alone knows which handler is current. That needs no
// lock, and stays right in a child of vfork, which shares memory but has its own dispositions.
#pragma once

#include "os/base.h"

#include <signal.h>

// Why Moat wants the signals. With no duty, the kernel has the program's own handlers.
enum duty { DUTY_EXPLAIN = 1, DUTY_RECOVER = 2 };

bool disposition_has_duty(enum duty duty);
void disposition_set_duty(enum duty duty, bool is_on);

// sigaction, as it would be without Moat.
int disposition_exchange(int signal, const struct sigaction *wanted, struct sigaction *before);

struct disposition {
    sighandler_t handler; // a function of either type, or SIG_DFL
    unsigned flags;       // the program's SA_SIGINFO, SA_ONSTACK and SA_RESETHAND
};

struct disposition disposition_of_entry(size_t entry);

// What the kernel does for SA_RESETHAND.
void disposition_reset(int signal);
// Leaves the signal to the kernel's default action.
void disposition_abandon(int signal);
