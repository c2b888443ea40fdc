// A program that puts a file on descriptor 2 on purpose wants reports there. See os/output.h.
#include "os/next.h"
#include "os/output.h"
#include "shim/own.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// In a static program, these have replaced glibc's and there is no next one.
static int call_dup3(int from, int to, int flags) {
    __auto_type next = NEXT(dup3);
    return next != NULL ? next(from, to, flags) : (int)syscall(SYS_dup3, from, to, flags);
}

static int call_dup2(int from, int to) {
    __auto_type next = NEXT(dup2);
    if (next != NULL) {
        return next(from, to);
    }
    if (from != to) {
        return call_dup3(from, to, 0);
    }
    return syscall(SYS_fcntl, from, F_GETFD) < 0 ? -1 : to;
}

static int duplicate(int from, int to) {
    outlets_prepare(from != to ? to : -1); // a daemon's log may have landed on 2 already
    int result = call_dup2(from, to);
    outlets_follow(result);
    return result;
}

static int duplicate_with_flags(int from, int to, int flags) {
    outlets_prepare(to);
    int result = call_dup3(from, to, flags);
    outlets_follow(result);
    return result;
}

EXPORT_AS(duplicate, dup2);
EXPORT_AS(duplicate_with_flags, dup3);
