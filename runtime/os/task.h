// The calling thread, as the kernel knows it.
#pragma once

#include "os/base.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline size_t task_process_id(void) {
    return (size_t)syscall(SYS_getpid);
}

static inline size_t task_thread_id(void) {
    return (size_t)syscall(SYS_gettid);
}

// Whether this is a child of vfork, whose memory is its parent's. glibc then still has the parent's
// thread id, which the kernel's number for a thread's clock gives away.
static inline bool task_is_borrowing(void) {
    enum { CLOCK_KIND_BITS = 3 };
    clockid_t clock = 0;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 &&
           (size_t)(~clock >> CLOCK_KIND_BITS) != task_thread_id();
}

// Even glibc's own, so that the thread cannot be cancelled. Returns the mask that it had.
static inline uint64_t task_block_signals(void) {
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &before, sizeof before);
    return before;
}

static inline void task_restore_signals(uint64_t mask) {
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
