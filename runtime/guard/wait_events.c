// Waits for descriptors, semaphores and queues, which go on after a stop. Those that have an array
// to check are in arrays.c. The kernel itself repeats sem_wait, and glibc the waits of pthreads.
#include "guard/check.h"
#include "guard/wait.h"

#include <aio.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>

// select counts its timeout down, but not while the thread is stopped.
static struct timeval *count_down(struct timeval *timeout, struct timeval whole, uint64_t elapsed) {
    if (UNLIKELY(elapsed != 0)) {
        struct timespec left = {whole.tv_sec, whole.tv_usec % MILLION * 1000};
        if (__builtin_add_overflow(left.tv_sec, whole.tv_usec / MILLION, &left.tv_sec)) {
            return timeout;
        }
        left = wait_time_left(left, elapsed);
        *timeout = (struct timeval){left.tv_sec, (left.tv_nsec + 999) / 1000};
    }
    return timeout;
}

GUARDED(int, select, int count, fd_set *reading, fd_set *writing, fd_set *urgent,
        struct timeval *timeout) {
    struct timeval whole = timeout != NULL ? *timeout : (struct timeval){0}; // glibc reads it too
    return RESUMED_WAIT(
        timeout != NULL, NULL,
        NEXT(select)(count, reading, writing, urgent, count_down(timeout, whole, wait.elapsed)));
}

GUARDED(int, pselect, int count, fd_set *reading, fd_set *writing, fd_set *urgent,
        const struct timespec *timeout, const sigset_t *mask) {
    return RESUMED_WAIT(timeout != NULL, mask,
                        NEXT(pselect)(count, reading, writing, urgent, TIME_LEFT(timeout), mask));
}

GUARDED(int, epoll_pwait2, int descriptor, struct epoll_event *events, int limit,
        const struct timespec *timeout, const sigset_t *mask) {
    return RESUMED_WAIT(timeout != NULL, mask,
                        NEXT(epoll_pwait2)(descriptor, events, limit, TIME_LEFT(timeout), mask));
}

GUARDED(int, sem_timedwait, sem_t *semaphore, const struct timespec *deadline) {
    return RESUMED(NEXT(sem_timedwait)(semaphore, deadline));
}

GUARDED(int, sem_clockwait, sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
    return RESUMED(NEXT(sem_clockwait)(semaphore, clock, deadline));
}

GUARDED(int, semop, int set, struct sembuf *operations, size_t count) {
    return RESUMED(NEXT(semop)(set, operations, count));
}

GUARDED(int, semtimedop, int set, struct sembuf *operations, size_t count,
        const struct timespec *timeout) {
    return RESUMED_WAIT(timeout != NULL, NULL,
                        NEXT(semtimedop)(set, operations, count, TIME_LEFT(timeout)));
}

GUARDED(ssize_t, msgrcv, int queue, void *message, size_t bytes, long type, int flags) {
    return RESUMED(NEXT(msgrcv)(queue, message, bytes, type, flags));
}

GUARDED(int, msgsnd, int queue, const void *message, size_t bytes, int flags) {
    return RESUMED(NEXT(msgsnd)(queue, message, bytes, flags));
}

GUARDED(int, aio_suspend, const struct aiocb *const *list, int count,
        const struct timespec *timeout) {
    return RESUMED_WAIT(timeout != NULL, NULL, NEXT(aio_suspend)(list, count, TIME_LEFT(timeout)));
}

GUARDED(int, aio_suspend64, const struct aiocb64 *const *list, int count,
        const struct timespec *timeout) {
    return RESUMED_WAIT(timeout != NULL, NULL,
                        NEXT(aio_suspend64)(list, count, TIME_LEFT(timeout)));
}
