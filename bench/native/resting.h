// What the endurance workloads share: their own resident size, and an end that frees nothing.
#ifndef BENCH_RESTING_H
#define BENCH_RESTING_H

#include "figures.h"
#include "stress.h"

#include <fcntl.h>
#include <unistd.h>

enum { REST_SECONDS = 2 };

// It calls no allocator, which might take that for a chance to tidy up.
static inline double resident_mib(void) {
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    if (file < 0 || read(file, text, sizeof text - 1) <= 0) {
        err(1, "cannot read /proc/self/statm");
    }
    close(file);
    char *second = NULL;
    (void)strtol(text, &second, 10);
    return (double)strtol(second, NULL, 10) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

static inline void rest(void) {
    sleep(REST_SECONDS);
}

// So that the last sample of memory shows the resting program.
static inline _Noreturn void end_as_it_is(uint64_t checksum) {
    print_checksum(checksum);
    _exit(fflush(stdout) == 0 ? 0 : 1);
}

#endif
