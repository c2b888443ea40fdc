// Lets a wrapper tell that its system call was cut short only because the thread was stopped for a
// scan. The handler that stops the thread leaves a note, and the wrapper then goes on.
#pragma once

#include "os/base.h"

#include <errno.h>
#include <signal.h>

// glibc's SIGSETXID, which a program can neither block nor handle through libc.
enum { STOP_SIGNAL = 33 };

// Set before the first signal is sent. Until then wrappers leave the note alone, which they could
// not even find before the loader has relocated Moat.
INTERNAL bool interruptions_have_begun;
// The kernel's result for the call that was interrupted, or 0.
INTERNAL THREAD_LOCAL volatile int interrupted_result;

// The last thing that the handler does, with all signals blocked.
void interruption_note(const ucontext_t *context);

// Those that wait for this thread or the process, and that `mask` lets through to a handler of the
// program's. Call it with all signals blocked.
uint64_t signals_due(const sigset_t *mask);

// Before the call.
FAST_PATH void interruption_forget(void) {
    if (UNLIKELY(PEEK(interruptions_have_begun))) {
        interrupted_result = 0;
    }
}

// After it: whether it gave `result`, a count or -EINTR, as the thread was stopped.
FAST_PATH bool interruption_take(long result) {
    if (LIKELY(!PEEK(interruptions_have_begun) || interrupted_result == 0)) {
        return false;
    }
    int noted = interrupted_result;
    interrupted_result = 0; // this may be a signal handler, above another wrapper
    return noted == result;
}
