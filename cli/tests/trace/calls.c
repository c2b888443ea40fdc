// Makes the calls that the tests of `moat trace` look for. Comments mark the lines that they name.
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile size_t too_large = SIZE_MAX / 2;

static void *on_a_thread(void *unused) {
    free(malloc(7001)); // the thread's
    return unused;
}

static void every_kind(void) {
    char *block = malloc(100); // the first
    char *moved = realloc(block, 70000);
    char *refused = realloc(moved, too_large);
    free(refused != NULL ? refused : moved);
    free(calloc(3, 50));
    free(calloc(too_large, 4));
    free(aligned_alloc(64, 128));
    pthread_t thread;
    pthread_create(&thread, NULL, on_a_thread, NULL);
    pthread_join(thread, NULL);
}

static void repeat(long times) {
    for (long count = 0; count < times; count++) {
        free(malloc(7002));
    }
}

static void family(char *program) {
    free(malloc(7003));
    if (fork() == 0) {
        free(malloc(7004));
        execl(program, program, "repeat", "1", NULL);
    }
    wait(NULL);
}

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    repeat(count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    if (strcmp(mode, "kinds") == 0) {
        every_kind();
    } else if (strcmp(mode, "family") == 0) {
        family(arguments[0]);
    } else if (strcmp(mode, "killed") == 0) {
        raise(SIGKILL);
    } else if (strcmp(mode, "wait") == 0) {
        // Until its input ends.
        puts("ready");
        fflush(stdout);
        getchar();
        repeat(1);
    }
    return 0;
}
