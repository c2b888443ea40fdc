// Measures the percentage of its time that a mostly computing program spends on its blocks: in
// malloc, in the first store and in free. Timing only that part resolves a hundredth of a percent,
// and takes in the kernel's work. It allocates often enough for sample=auto to keep its full pace.
#define _GNU_SOURCE

#include "figures.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { STEPS = 25000, PAUSE_NANOSECONDS = 20000, LIVE = 64, SIZES = 16, SIZE_STEP = 40 };

static long preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;
}

int main(void) {
    static char *blocks[LIVE];
    uint64_t spent = 0;
    for (size_t step = 0; step < STEPS; step++) {
        char **block = &blocks[step % LIVE];
        long preempted = preemptions();
        uint64_t start = now_nanoseconds();
        free(*block);
        *block = malloc((step % SIZES + 1) * SIZE_STEP);
        if (*block == NULL) {
            abort();
        }
        **block = 1;
        uint64_t end = now_nanoseconds();
        spent += preemptions() == preempted ? end - start : 0; // else it is another's time
        while (now_nanoseconds() < end + PAUSE_NANOSECONDS) {
        }
    }
    write_figure("percent_in_blocks", 100.0 * (double)spent / ((double)STEPS * PAUSE_NANOSECONDS));
    return 0;
}
