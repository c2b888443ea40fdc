// Programs to watch. Each does its work, prints a line, and waits for the end of its input.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 20, BURN_NANOSECONDS = 50 * 1000 * 1000, NAPS = 200 };

static void *fill(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    return mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
}

static void burn(void) {
    struct timespec used = {0};
    while (used.tv_sec == 0 && used.tv_nsec < BURN_NANOSECONDS) {
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    }
}

static _Noreturn void hold(void) {
    char byte;
    (void)!write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
    while (read(STDIN_FILENO, &byte, 1) > 0) {
    }
    _exit(0);
}

static void *fill_and_hold(void *unused) {
    (void)unused;
    fill();
    hold();
}

static void *fork_and_wait(void *unused) {
    if (fork() == 0) {
        fill_and_hold(unused);
    }
    wait(NULL);
    _exit(0);
}

static void *nap_and_hold(void *unused) {
    (void)unused;
    for (int nap = 0; nap < NAPS; nap++) {
        usleep(1000);
    }
    hold();
}

static void in_thread(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
}

// Two grandchildren and two children burn CPU. For each line of input, once more.
static void burn_in_children(void) {
    while (getchar() == '\n') {
        for (int round = 0; round < 2; round++) {
            if (fork() == 0) {
                fork();
                burn();
                wait(NULL);
                _exit(0);
            }
            wait(NULL);
        }
        (void)!write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
    }
}

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    if (strcmp(name, "hold") == 0) {
        fill_and_hold(NULL);
    } else if (strcmp(name, "spike") == 0) {
        munmap(fill(), BLOCK_BYTES);
        hold();
    } else if (strcmp(name, "share") == 0) {
        fill();
        if (fork() == 0) {
            hold();
        }
        wait(NULL);
    } else if (strcmp(name, "vfork") == 0) {
        fill();
        if (vfork() == 0) { // NOLINT: the child must linger in its parent's memory.
            hold();         // NOLINT
        }
    } else if (strcmp(name, "thread-forks") == 0) {
        in_thread(fork_and_wait);
        pause();
    } else if (strcmp(name, "thread-naps") == 0) {
        in_thread(nap_and_hold);
        pause();
    } else if (strcmp(name, "first-thread-ends") == 0) {
        in_thread(fill_and_hold);
        pthread_exit(NULL);
    } else if (strcmp(name, "burn") == 0) {
        burn_in_children();
    } else if (strcmp(name, "unreaped") == 0) {
        signal(SIGCHLD, SIG_IGN);
        if (fork() == 0) {
            burn();
            hold();
        }
        wait(NULL);
        burn();
    } else if (strcmp(name, "secret") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        hold();
    }
    return 0;
}
