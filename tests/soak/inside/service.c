// Starts as root, becomes nobody, and on each SIGUSR1 does what makes Moat call the most.
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
    enum { NOBODY = 65534 };
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    if (sigprocmask(SIG_BLOCK, &wanted, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0) {
        return 1;
    }
    for (int number = 0; sigwait(&wanted, &number) == 0;) {
        volatile size_t size = 64 << 20;
        char *block = malloc(size);
        memset(block, 1, size + 1);
        free(block + 2 * size); // where nothing is mapped
        free(block);
        malloc_trim(0);
    }
    return 1;
}
