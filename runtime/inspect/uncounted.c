#include "inspect/uncounted.h"

#include "os/next.h"
#include "os/signal_mask.h"
#include "os/task.h"

#include <errno.h>
#include <stdlib.h>

// sigfillset leaves out the two signals that glibc keeps for itself.
#define GLIBC_SIGNALS (SIGNAL_BIT(__SIGRTMIN) | SIGNAL_BIT(__SIGRTMIN + 1))

// Hidden, so that only a static link resolves them, and the library needs no private version.
#define IF_STATIC __attribute__((weak, visibility("hidden")))
extern IF_STATIC unsigned __nptl_nthreads;
IF_STATIC size_t __pthread_get_minstack(const pthread_attr_t *attributes);

#define IN_GLIBC(name) ((__typeof__(name) *)libc_function(#name) ?: &(name))

// Past any wrapper of pthread_create, whose own constructor may not have run.
int uncounted_thread_create(pthread_t *thread, void *(*work)(void *), enum uncounted_stack stack) {
    unsigned *count = IN_GLIBC(__nptl_nthreads);
    __auto_type least_stack = IN_GLIBC(__pthread_get_minstack); // thread-local data lies in it
    if (count == NULL || least_stack == NULL) {
        return ENOTSUP;
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, least_stack(&attributes) + stack);
    uint64_t mask = signal_mask_change(SIG_SETMASK, ~GLIBC_SIGNALS);
    int error = IN_GLIBC(pthread_create)(thread, &attributes, work, NULL);
    signal_mask_change(SIG_SETMASK, mask);
    pthread_attr_destroy(&attributes);
    // A caller that is itself uncounted may find that the program's last thread has just ended.
    if (error == 0 && __atomic_sub_fetch(count, 1, __ATOMIC_RELAXED) == 0) {
        exit(0);
    }
    return error;
}

void uncounted_threads_prepare_to_end(unsigned count) {
    unsigned *counted = IN_GLIBC(__nptl_nthreads);
    unsigned found = PEEK(*counted);
    do {
        while (found == 0) {
            pause(); // another thread is in exit, and a second call would run its handlers too
        }
    } while (!__atomic_compare_exchange_n(counted, &found, found + count, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
}

void uncounted_thread_wait_until_gone(size_t thread_id) {
    enum { MOST_LOOKS = 10000 }; // a debugger may keep a dead thread
    static const struct timespec pause = {.tv_nsec = 100 * 1000};
    for (int look = 0; look < MOST_LOOKS; look++) {
        if (syscall(SYS_tgkill, task_process_id(), thread_id, 0) != 0) {
            return;
        }
        syscall(SYS_nanosleep, &pause, NULL);
    }
}
