// System calls that change the whole process in a way that Moat must follow.
#include "heap/heap.h"
#include "heap/shadow.h"
#include "os/confinement.h"
#include "shim/own.h"
#include "shim/process.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int lock_all_memory(int flags) {
    if (has_shadow() && (flags & MCL_CURRENT)) {
        flags |= MCL_ONFAULT; // or the kernel would fill the shadow
    }
    int result = (int)syscall(SYS_mlockall, flags);
    if (result == 0 && (flags & MCL_CURRENT) && !(flags & MCL_ONFAULT)) {
        heap_lock_resident();
    }
    return result;
}

EXPORT_AS(lock_all_memory, mlockall);

// Capabilities belong to a thread. Moat's own must not keep what the program drops, and
// glibc aborts if a later setuid or setgid succeeds on some threads and fails on others.
static int set_capabilities(void *header, const void *sets) {
    int result = (int)syscall(SYS_capset, header, sets);
    if (result == 0) {
        process_renew_threads();
    }
    return result;
}

EXPORT_AS(set_capabilities, capset);

// Like glibc's, it takes four more arguments however many were given.
static int control_process(int option, ...) {
    va_list list;
    va_start(list, option);
    long second = va_arg(list, long);
    long third = va_arg(list, long);
    long fourth = va_arg(list, long);
    long fifth = va_arg(list, long);
    va_end(list);
    confinement_watch(SYS_prctl, option, second, third);
    return (int)syscall(SYS_prctl, option, second, third, fourth, fifth);
}

EXPORT_AS(control_process, prctl);
