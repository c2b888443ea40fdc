// Each thread replaces random blocks of its own. Now and then it swaps a new block with one in a
// shared table, so that some blocks are freed by a thread that did not allocate them.
#include "stress.h"

#include <stdatomic.h>

enum { THREADS = 8, LIVE_BLOCKS = 4000, STEPS = 600000, SHARED_BLOCKS = 4096, SWAP_ONE_IN = 16 };

typedef struct {
    pthread_t thread;
    uint64_t seed;
    uint64_t checksum;
} Worker;

static _Atomic(Block *) shared[SHARED_BLOCKS];

static void *work(void *argument) {
    Worker *worker = argument;
    Random random = {worker->seed};
    Block *live[LIVE_BLOCKS] = {0};
    uint64_t checksum = 0;
    for (int step = 0; step < STEPS; step++) {
        Block **place = &live[random_below(&random, LIVE_BLOCKS)];
        checksum += block_consume(*place);
        *place = block_create(&random);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of blocks at random places
        if (random_below(&random, SWAP_ONE_IN) == 0) {
            // Pairs with the same exchange in other threads, to publish the block's contents.
            *place = atomic_exchange(&shared[random_below(&random, SHARED_BLOCKS)], *place);
        }
    }
    for (int index = 0; index < LIVE_BLOCKS; index++) {
        checksum += block_consume(live[index]);
    }
    worker->checksum = checksum;
    return NULL;
}

int main(void) {
    Worker workers[THREADS];
    for (int index = 0; index < THREADS; index++) {
        workers[index].seed = (uint64_t)index + 1;
        workers[index].thread = thread_start(work, &workers[index]);
    }
    uint64_t checksum = 0;
    for (int index = 0; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        checksum += workers[index].checksum;
    }
    for (int index = 0; index < SHARED_BLOCKS; index++) {
        checksum += block_consume(shared[index]);
    }
    print_checksum(checksum);
    return 0;
}
