// Every call that sleeps until a time has passed or a signal has come.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { UNTIMED = -1000 };

struct sleeper {
    const char *name;
    // Gives what a system call would: a count, or an errno value made negative.
    long (*call)(void);
    long at_timeout; // or UNTIMED
    bool is_repeated_by_kernel;
    bool ignores_cancellation;
};

extern const struct sleeper sleepers[];
extern const size_t sleeper_count;

// Makes what the calls wait on, and sets their timeout.
void prepare_sleepers(int milliseconds);

// From now on AS_CALLED gives glibc's own functions, as if Moat had no wrappers.
void bypass_wrappers(void);
void *unwrapped(const char *name, void *wrapper);
#define AS_CALLED(name) (__extension__(__typeof__(name) *) unwrapped(#name, name))
