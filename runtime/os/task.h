// The calling thread, as the kernel knows it.
#pragma once

#include "os/base.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline size_t task_process_id(void) {
    return (size_t)syscall(SYS_getpid);
}

static inline size_t task_thread_id(void) {
    return (size_t)syscall(SYS_gettid);
}

// As glibc has it, with no system call: the kernel's number for a thread's clock gives it away.
static inline size_t task_known_thread_id(void) {
    enum { CLOCK_KIND_BITS = 3 };
    clockid_t clock = 0;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? (size_t)(~clock >> CLOCK_KIND_BITS)
                                                              : task_thread_id();
}

// Whether this is a child of vfork, whose memory is its parent's.
static inline bool task_is_borrowing(void) {
    return task_known_thread_id() != task_thread_id();
}
