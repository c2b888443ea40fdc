// Waits for a signal, which go on after a stop.
#include "guard/check.h"
#include "guard/wait.h"
#include "os/task.h"

GUARDED(int, pause, void) {
    return RESUMED(NEXT(pause)());
}

GUARDED(int, sigsuspend, const sigset_t *mask) {
    return RESUMED_WAIT(false, mask, NEXT(sigsuspend)(mask));
}

// A set that was filled by memset takes the stop's own signal, which must reach its handler.
static bool passes_on_stop(int signal) {
    return signal == STOP_SIGNAL && PEEK(interruptions_have_begun) &&
           interruption_send((pid_t)task_process_id(), (pid_t)task_thread_id()) == 0;
}

GUARDED(int, sigwait, const sigset_t *set, int *signal) {
    int error;
    do { // glibc goes on after EINTR by itself
        error = NEXT(sigwait)(set, signal);
    } while (error == 0 && passes_on_stop(*signal));
    return error;
}

GUARDED(int, sigwaitinfo, const sigset_t *set, siginfo_t *details) {
    int signal;
    do {
        signal = RESUMED(NEXT(sigwaitinfo)(set, details));
    } while (passes_on_stop(signal));
    return signal;
}

GUARDED(int, sigtimedwait, const sigset_t *set, siginfo_t *details,
        const struct timespec *timeout) {
    struct wait wait = {.start = wait_start()};
    for (;;) {
        interruption_forget();
        int signal = NEXT(sigtimedwait)(set, details, TIME_LEFT(timeout));
        if (passes_on_stop(signal)) {
            wait.elapsed = wait_elapsed_since(wait.start);
        } else if (!wait_goes_on(&wait, signal)) {
            return signal;
        }
    }
}
