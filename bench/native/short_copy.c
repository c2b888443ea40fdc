// Measures the nanoseconds that one short libc call takes, as figures named CALL:PLACES. Each
// is the best of many brief runs, over blocks and lengths that change from call to call.
#define _POSIX_C_SOURCE 200809L

#include "figures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAIRS = 64, ROUNDS = 100, RUNS = 300, LONGEST = 64, LENGTH_STEP = 8, LARGE = 1 << 20 };

// Two equal strings of `size` bytes, with their terminators.
typedef struct {
    char *to;
    char *from;
    size_t size;
} Pair;

static volatile size_t sink;

#define LOOP(name, call)                                                   \
    static void loop_##name(const Pair *pairs) {                           \
        size_t sum = 0;                                                    \
        for (int round = 0; round < ROUNDS; round++) {                     \
            for (const Pair *pair = pairs; pair < pairs + PAIRS; pair++) { \
                sum += (size_t)(call);                                     \
            }                                                              \
        }                                                                  \
        sink = sum;                                                        \
    }

LOOP(memcpy, memcpy(pair->to, pair->from, pair->size))
LOOP(memset, memset(pair->to, 'x', pair->size - 1))
LOOP(memcmp, memcmp(pair->to, pair->from, pair->size))
LOOP(strlen, strlen(pair->from))
LOOP(strcmp, strcmp(pair->to, pair->from))
LOOP(strchr, strchr(pair->from, '/'))
LOOP(strcpy, strcpy(pair->to, pair->from)) // NOLINT(clang-analyzer-security.insecureAPI.strcpy)

static const struct {
    const char *name;
    void (*loop)(const Pair *);
} calls[] = {
    {"memcpy", loop_memcpy}, {"memset", loop_memset}, {"memcmp", loop_memcmp},
    {"strlen", loop_strlen}, {"strcmp", loop_strcmp}, {"strchr", loop_strchr},
    {"strcpy", loop_strcpy},
};

static double best_time(void (*loop)(const Pair *), const Pair *pairs) {
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        uint64_t start = now_nanoseconds();
        loop(pairs);
        double time = (double)(now_nanoseconds() - start);
        best = run == 0 || time < best ? time : best;
    }
    return best / (ROUNDS * PAIRS);
}

static char *allocated(size_t size) {
    char *block = malloc(size);
    if (block == NULL) {
        abort();
    }
    return block;
}

// A part of `area`, or without one, a block of its own.
static char *string_in(char *area, size_t index, size_t size) {
    char *text = area != NULL ? area + index * LONGEST : allocated(size);
    memset(text, 'x', size - 1);
    text[size - 1] = '\0';
    return text;
}

static void measure(const char *places, char *from_area, char *to_area) {
    Pair pairs[PAIRS];
    for (size_t index = 0; index < PAIRS; index++) {
        size_t size = index * LENGTH_STEP % LONGEST + LENGTH_STEP;
        pairs[index] =
            (Pair){string_in(to_area, index, size), string_in(from_area, index, size), size};
    }
    for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
        char name[LONGEST];
        snprintf(name, sizeof name, "%s:%s", calls[index].name, places);
        write_figure(name, best_time(calls[index].loop, pairs));
    }
}

int main(void) {
    // Half a page apart, so that no load seems to the processor to depend on a store.
    _Alignas(LONGEST) char stack[3 * PAIRS * LONGEST];
    char *large = allocated(LARGE);
    measure("heap-to-heap", NULL, NULL);
    measure("stack-to-heap", stack, NULL);
    measure("stack-to-stack", stack, stack + 3 * PAIRS * LONGEST / 2);
    measure("heap-to-large", NULL, large);
    free(large);
    return 0;
}
