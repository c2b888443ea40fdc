// syscall, for the waits that libc has no function for. Moat's own calls come through here too, so
// this is among the code for every process.
#include "guard/check.h"
#include "guard/wait.h"
#include "os/confinement.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static SLOW_PATH long wait_call(long number, long first, long second, long third, long fourth,
                                long fifth, long sixth) {
    bool has_deadline = number == SYS_futex && (second & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    long *place = number == SYS_futex ? &fourth : &fifth;
    const struct timespec *timeout = (const void *)*place;
    return RESUMED_WAIT(timeout != NULL && !has_deadline, NULL,
                        (*place = (long)TIME_LEFT(timeout),
                         NEXT(syscall)(number, first, second, third, fourth, fifth, sixth)));
}

// The kernel itself repeats a wait on a futex that has no timeout.
FAST_PATH bool is_wait(long number, long operation, long timeout) {
    int command = (int)operation & FUTEX_CMD_MASK;
    return number == SYS_io_getevents || (number == SYS_futex && timeout != 0 &&
                                          (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET));
}

// Like glibc's, it takes six arguments however many were given. They must not be named: the last
// would lie on the stack, among the caller's own variables, where the compiler might store to it.
GUARDED(long, syscall, long number, ...) {
    va_list list;
    va_start(list, number);
    long first = va_arg(list, long);
    long second = va_arg(list, long);
    long third = va_arg(list, long);
    long fourth = va_arg(list, long);
    long fifth = va_arg(list, long);
    long sixth = va_arg(list, long);
    va_end(list);
    confinement_watch(number, first, second, third);
    if (UNLIKELY(is_wait(number, second, fourth))) {
        return wait_call(number, first, second, third, fourth, fifth, sixth);
    }
    return NEXT(syscall)(number, first, second, third, fourth, fifth, sixth);
}
