// Runs one program, then writes "NANOSECONDS PEAK_KIB WAIT_STATUS" to a file.
//
// A child's ru_maxrss starts at the size of the process that forked it, so the parent has to be
// tiny. The settings, LD_PRELOAD among them, reach only the child.
#define _GNU_SOURCE
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// A workload takes about a second, so one that is still running after this long has hung.
enum { TIMEOUT_SECONDS = 120 };

static long long now_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static _Noreturn void become(char **command) {
    // Both survive exec: the program neither outlives the launcher nor hangs the benchmark.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(TIMEOUT_SECONDS);
    execv(command[0], command);
    err(127, "%s", command[0]);
}

int main(int count, char **arguments) {
    int next = 2;
    while (next < count && strcmp(arguments[next], "--") != 0) {
        putenv(arguments[next++]);
    }
    if (next + 1 >= count) {
        errx(2, "usage: launch RESULT_FILE [NAME=VALUE]... -- PROGRAM [ARGUMENT]...");
    }

    long long start = now_nanoseconds();
    pid_t child = fork();
    if (child == 0) {
        become(&arguments[next + 1]);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        err(1, "cannot run %s", arguments[next + 1]);
    }
    long long elapsed = now_nanoseconds() - start;

    FILE *result = fopen(arguments[1], "w");
    if (result == NULL || fprintf(result, "%lld %ld %d\n", elapsed, usage.ru_maxrss, status) < 0 ||
        fclose(result) != 0) {
        err(1, "%s", arguments[1]);
    }
    return 0;
}
