// Stands for each program that the manual names. In the background, where the shell gives it
// /dev/null to read, it stays. Under the name "shop" it has a bug.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *volatile kept;

int main(void) {
    volatile size_t size = 100000;
    kept = malloc(size);
    memset(kept, 0, size + (strcmp(program_invocation_short_name, "shop") == 0));
    struct stat input;
    if (strcmp(program_invocation_short_name, "server") == 0 && fstat(0, &input) == 0 &&
        S_ISCHR(input.st_mode)) {
        sleep(300);
    }
    return 0;
}
