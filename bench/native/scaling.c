// Replaces random blocks in a steady heap, for callgrind to count instructions. Counting is on
// only inside the measured rounds, and the number of calls made there is printed.
//
// Each thread has a table of its own. It also works on a smaller table that passes to another
// thread every round, so the share of cross-thread frees does not depend on the scheduler.
#define _GNU_SOURCE
#include "stress.h"

#include <stdbool.h>
#include <valgrind/callgrind.h>

enum { MAX_THREADS = 256, ROUNDS = 8, PASSED_ONE_IN = 16 };
enum { LARGE_LOW = 256 * 1024, LARGE_HIGH = 2 * 1024 * 1024 };

// After this many replacements for each block, under 2% of the first blocks are left.
enum { WARM_UP_TURNS = 4 };

typedef struct {
    void **blocks;
    uint32_t count;
} Table;

static bool large;
static uint32_t threads;
static uint32_t live_blocks;
static uint32_t round_steps;
static Table passed[MAX_THREADS];
static pthread_barrier_t round_end;

static void *allocate(Random *random) {
    size_t size = large ? random_between(random, LARGE_LOW, LARGE_HIGH) : random_small_size(random);
    return require(malloc(size));
}

static Table table_create(Random *random, uint32_t count) {
    Table table = {require(calloc(count, sizeof(void *))), count};
    for (uint32_t index = 0; index < count; index++) {
        table.blocks[index] = allocate(random);
    }
    return table;
}

static void replace(Random *random, Table own, Table borrowed, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step++) {
        Table table = step % PASSED_ONE_IN == 0 ? borrowed : own;
        void **place = &table.blocks[random_below(random, table.count)];
        free(*place);
        *place = allocate(random);
    }
}

static void *work(void *argument) {
    uintptr_t self = (uintptr_t)argument;
    Random random = {self + 1};
    passed[self] = table_create(&random, live_blocks / PASSED_ONE_IN);
    Table own = table_create(&random, live_blocks - passed[self].count);
    pthread_barrier_wait(&round_end);

    for (uint32_t round = 0; round < ROUNDS; round++) {
        replace(&random, own, passed[(self + round) % threads],
                WARM_UP_TURNS * live_blocks / ROUNDS);
        pthread_barrier_wait(&round_end);
    }
    for (uint32_t round = ROUNDS; round < 2 * ROUNDS; round++) {
        CALLGRIND_TOGGLE_COLLECT;
        replace(&random, own, passed[(self + round) % threads], round_steps);
        CALLGRIND_TOGGLE_COLLECT;
        pthread_barrier_wait(&round_end);
    }
    return NULL;
}

static uint32_t parse_count(const char *text, unsigned long low, unsigned long high) {
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (*end != '\0' || value < low || value > high) {
        errx(2, "%s is not a number from %lu to %lu", text, low, high);
    }
    return (uint32_t)value;
}

int main(int count, char **arguments) {
    if (count != 5 || (strcmp(arguments[1], "small") != 0 && strcmp(arguments[1], "large") != 0)) {
        errx(2, "usage: scaling small|large THREADS BLOCKS_PER_THREAD STEPS_PER_THREAD");
    }
    large = strcmp(arguments[1], "large") == 0;
    threads = parse_count(arguments[2], 1, MAX_THREADS);
    live_blocks = parse_count(arguments[3], PASSED_ONE_IN, UINT32_MAX / WARM_UP_TURNS);
    round_steps = parse_count(arguments[4], ROUNDS, UINT32_MAX) / ROUNDS;

    pthread_t workers[MAX_THREADS] = {0};
    pthread_barrier_init(&round_end, NULL, threads);
    for (uintptr_t index = 1; index < threads; index++) {
        workers[index] = thread_start(work, (void *)index);
    }
    work(NULL);
    for (uint32_t index = 1; index < threads; index++) {
        pthread_join(workers[index], NULL);
    }
    printf("%" PRIu64 "\n", (uint64_t)2 * ROUNDS * round_steps * threads);
    return 0;
}
