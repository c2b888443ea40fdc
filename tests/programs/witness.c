// Preloaded beside the allocator, this notes who really serves malloc in each process.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../support/allocator.h"

__attribute__((constructor)) static void testify(void) {
    const char *path = getenv("WITNESS_LOG");
    int log = path == NULL ? -1 : open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (log < 0) {
        perror("witness: cannot open WITNESS_LOG");
        _exit(EXIT_FAILURE);
    }
    dprintf(log, "%s %s\n", serving_allocator(), program_invocation_short_name);
    close(log);
}
