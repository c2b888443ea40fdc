// Turns a fault into a violation, with all that can be learnt about it.
#pragma once

#include "heap/explain.h"
#include "os/tags.h"

#include <signal.h>

// Linux maps nothing this low, so such an address is NULL plus a field or an index.
#define NULL_REACH (64 * KIB)

struct crash {
    int signal;
    const siginfo_t *details;
    const ucontext_t *context;
    bool can_be_absorbed;
    moat_action action; // set by crash_judge
};

INTERNAL bool crash_dumps_memory;

// Whether si_addr is memory that the instruction could not reach.
static inline bool crash_has_address(const struct crash *crash) {
    return (crash->signal == SIGSEGV || crash->signal == SIGBUS) &&
           crash->details->si_code != SI_KERNEL;
}

static inline bool crash_is_of_tags(const struct crash *crash) {
    return tags_are_on() && crash->signal == SIGSEGV && crash->details->si_code == SEGV_MTESERR;
}

// Takes a struct crash. Needs a few KiB of stack, besides what the report does.
void crash_judge(void *argument);
