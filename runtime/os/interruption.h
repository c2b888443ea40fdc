// Lets a wrapper tell that its system call was cut short only because the thread was stopped for a
// scan. The handler that stops the thread leaves a note, and the wrapper then goes on. The handler
// cannot do that itself: the kernel has dropped the call's number, and the time that was left.
#pragma once

#include "os/base.h"

#include <errno.h>
#include <signal.h>

// glibc's SIGSETXID, which a program can neither block nor handle through libc.
enum { STOP_SIGNAL = 33 };

// 0 or an errno value, which is ESRCH if the thread has ended.
int interruption_send(pid_t process, pid_t thread);
// Whether a STOP_SIGNAL came from there, and not from glibc.
bool interruption_is_ours(const siginfo_t *details);

// Set before the first signal is sent. Until then wrappers leave the note alone, which they could
// not even find before the loader has relocated Moat.
INTERNAL bool interruptions_have_begun;
// The kernel's result for the call that was interrupted, or 0.
INTERNAL THREAD_LOCAL volatile int interrupted_result;

// The last thing that the handler does, with all signals blocked. `error` is the thread's errno.
void interruption_note(ucontext_t *context, int error);

// Those that wait for this thread or the process, and that `mask` lets through to a handler of the
// program's. Call it with all signals blocked.
uint64_t signals_due(uint64_t mask);

// Before the call.
FAST_PATH void interruption_forget(void) {
    if (UNLIKELY(PEEK(interruptions_have_begun))) {
        interrupted_result = 0;
    }
}

bool interruption_take_note(long result);

// After it, once: whether a stop is the cause of `result`, which is a count, or negative for EINTR.
// If so, errno is again what it was before the call.
FAST_PATH bool interruption_take(long result) {
    return UNLIKELY(PEEK(interruptions_have_begun) && interrupted_result != 0) &&
           interruption_take_note(result);
}
