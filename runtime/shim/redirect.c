// A program that puts a file on descriptor 2 on purpose wants reports there. See os/output.h.
#include "os/next.h"
#include "os/output.h"
#include "shim/own.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// In a static program, these two have replaced glibc's and there is no next one.

static int duplicate_with_flags(int from, int to, int flags) {
    __auto_type next = NEXT(dup3);
    int result = next != NULL ? next(from, to, flags) : (int)syscall(SYS_dup3, from, to, flags);
    outlets_follow(result);
    return result;
}

static int duplicate(int from, int to) {
    __auto_type next = NEXT(dup2);
    if (next == NULL && from != to) {
        return duplicate_with_flags(from, to, 0);
    }
    if (next == NULL) {
        return syscall(SYS_fcntl, from, F_GETFD) < 0 ? -1 : to;
    }
    int result = next(from, to);
    outlets_follow(from != to ? result : -1);
    return result;
}

EXPORT_AS(duplicate, dup2);
EXPORT_AS(duplicate_with_flags, dup3);
