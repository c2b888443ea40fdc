// Runs one load on 64 threads, once to warm up and once counted, and prints the counts.
//
// usage: sharing LOAD
#define _GNU_SOURCE
#include "../native/stress.h"
#include "lines.h"

#include <sched.h>
#include <stdatomic.h>

enum { STEPS = 12000, LIVE_BLOCKS = 1000, BURST_BLOCKS = 4000, INBOX_BLOCKS = 256 };
enum { LARGE_STEPS = 500, LIVE_LARGE = 8, SMALLEST_LARGE = 64 * 1024, LARGE_DOUBLINGS = 5 };
// With few cores, a thread would otherwise make thousands of calls before another had its turn.
enum { CALLS_FOR_TURN = 8 };

typedef struct {
    pthread_t thread;
    Random random;
    uint64_t calls;
    void *blocks[BURST_BLOCKS];
    _Atomic(void *) inbox[INBOX_BLOCKS]; // each store pairs with the other thread's load
} Worker;

static Worker workers[THREADS];
static pthread_barrier_t barrier;
static void (*load)(Worker *);

static void count_call(Worker *worker) {
    if (++worker->calls % CALLS_FOR_TURN == 0) {
        sched_yield();
    }
}

static void *take(Worker *worker, size_t size) {
    count_call(worker);
    return require(malloc(size));
}

static void give(Worker *worker, void *block) {
    if (block != NULL) {
        count_call(worker);
        free(block);
    }
}

static void steady(Worker *worker) {
    for (int step = 0; step < STEPS; step++) {
        void **place = &worker->blocks[random_below(&worker->random, LIVE_BLOCKS)];
        give(worker, *place);
        *place = take(worker, random_small_size(&worker->random));
    }
}

static void bursts(Worker *worker) {
    for (int burst = 0; burst < STEPS / BURST_BLOCKS; burst++) {
        for (int index = 0; index < BURST_BLOCKS; index++) {
            worker->blocks[index] = take(worker, random_small_size(&worker->random));
        }
        for (int index = 0; index < BURST_BLOCKS; index++) {
            give(worker, worker->blocks[index]);
        }
    }
}

// The threads stand in a ring, and each frees the blocks of the one before it.
static void passing(Worker *worker) {
    Worker *next = &workers[(worker - workers + 1) % THREADS];
    for (int sent = 0, received = 0; sent < STEPS || received < STEPS;) {
        int before = sent + received;
        if (sent < STEPS && next->inbox[sent % INBOX_BLOCKS] == NULL) {
            next->inbox[sent++ % INBOX_BLOCKS] = take(worker, random_small_size(&worker->random));
        }
        if (received < STEPS && worker->inbox[received % INBOX_BLOCKS] != NULL) {
            give(worker, atomic_exchange(&worker->inbox[received++ % INBOX_BLOCKS], NULL));
        }
        if (sent + received == before) {
            sched_yield();
        }
    }
}

static void large(Worker *worker) {
    for (int step = 0; step < LARGE_STEPS; step++) {
        void **place = &worker->blocks[random_below(&worker->random, LIVE_LARGE)];
        uint32_t low = (uint32_t)SMALLEST_LARGE << random_below(&worker->random, LARGE_DOUBLINGS);
        give(worker, *place);
        *place = take(worker, random_between(&worker->random, low, 2 * low));
    }
}

static const struct {
    const char *name;
    void (*run)(Worker *);
} loads[] = {{"steady", steady}, {"bursts", bursts}, {"passing", passing}, {"large", large}};

static void *work(void *argument) {
    Worker *worker = argument;
    lines_join((int)(worker - workers));
    load(worker);
    pthread_barrier_wait(&barrier);
    lines_start_counting();
    worker->calls = 0;
    load(worker);
    lines_leave();
    // A thread that ended now would leave its arena to those that are still being counted.
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int count, char **arguments) {
    for (size_t index = 0; count == 2 && index < sizeof loads / sizeof *loads; index++) {
        load = strcmp(arguments[1], loads[index].name) == 0 ? loads[index].run : load;
    }
    if (load == NULL) {
        errx(2, "usage: sharing steady|bursts|passing|large");
    }
    // The first thread is one of the 64, so that there is no 65th to need an arena.
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int index = THREADS - 1; index > 0; index--) {
        workers[index].random.state = (uint64_t)index;
        workers[index].thread = thread_start(work, &workers[index]);
    }
    work(&workers[0]);
    uint64_t calls = workers[0].calls;
    for (int index = 1; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        calls += workers[index].calls;
    }
    printf("calls %" PRIu64 "\n", calls);
    lines_print(stdout);
    return 0;
}
