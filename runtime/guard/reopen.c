// freopen(path, mode, stderr) redirects reports, as dup2 does in shim/redirect.c. It is here
// because the static library could not reach glibc's.
#include "os/next.h"
#include "os/output.h"

#include <errno.h>
#include <stdio.h>

static FILE *followed(FILE *stream) {
    if (stream != NULL && stream == stderr) {
        int saved_errno = errno;
        outlets_follow(fileno_unlocked(stream));
        errno = saved_errno;
    }
    return stream;
}

EXPORT FILE *freopen(const char *filename, const char *modes, FILE *stream) {
    return followed(NEXT(freopen)(filename, modes, stream));
}

EXPORT FILE *freopen64(const char *filename, const char *modes, FILE *stream) {
    return followed(NEXT(freopen64)(filename, modes, stream));
}
