// Uses memory in known ways. Comments mark the lines that the tests of `moat profile` name.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, SLOTS = 32768, STEPS = 100000 };

static void *volatile kept;

static void *wrapper(size_t size) {
    return malloc(size); // the wrapper
}

static void phases(void) {
    void *spike = malloc(32 * (size_t)MIB); // the spike
    free(spike);
    kept = wrapper(3 * (size_t)MIB); // the kept
    for (int count = 0; count < 50000; count++) {
        free(malloc(1000)); // the churn
    }
}

static void family(char *program) {
    void *inherited = malloc(MIB);
    if (fork() == 0) {
        free(inherited);
        kept = malloc(2 * (size_t)MIB);
        execl(program, program, "phases", NULL);
        _exit(1);
    }
    wait(NULL);
    kept = inherited;
}

// Blocks of 1 byte to 8 KiB replace each other at random, and the last ones stay.
static void mix(unsigned seed) {
    void **slots = calloc(SLOTS, sizeof *slots);
    for (int step = 0; step < STEPS; step++) {
        void **slot = &slots[rand_r(&seed) % SLOTS];
        int limit = 64 << (rand_r(&seed) % 8);
        size_t size = 1 + (size_t)(rand_r(&seed) % limit);
        if (step % 4 == 0) {
            *slot = realloc(*slot, size) ?: *slot;
        } else {
            free(*slot);
            *slot = step % 4 == 1 ? calloc(1, size) : malloc(size);
        }
    }
    kept = slots;
}

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "phases") == 0) {
        phases();
    } else if (strcmp(mode, "family") == 0) {
        family(arguments[0]);
    } else if (strcmp(mode, "mix") == 0 && count > 2) {
        mix((unsigned)strtol(arguments[2], NULL, 10));
    }
    return 0;
}
