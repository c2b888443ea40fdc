// Figures that a workload measures for itself, and hands to `moat bench`.
#ifndef BENCH_FIGURES_H
#define BENCH_FIGURES_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t now_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

// Without `moat bench` the figure goes to standard error, so that the output is always the same.
static inline void write_figure(const char *name, double value) {
    const char *path = getenv("MOAT_BENCH_FIGURES");
    FILE *file = path == NULL ? stderr : fopen(path, "a");
    if (file == NULL || fprintf(file, "%s %.4f\n", name, value) < 0 ||
        (file != stderr && fclose(file) != 0)) {
        err(1, "cannot write the figure %s", name);
    }
}

#endif
