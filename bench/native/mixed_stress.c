// Threads allocate, resize and free blocks of mixed sizes, and pass some to one another. Each lives
// for a short while, leaves some of its blocks behind, and is replaced by a new one.
//
// usage: mixed_stress [SCALE]
#include "stress.h"

#include <stdatomic.h>

enum { THREADS_AT_ONCE = 6, THREADS_IN_ALL = 120, MEAN_STEPS = 25000 };
enum { LIVE_BLOCKS = 2000, SHARED_BLOCKS = 8192, LEFT_BEHIND = 500 };
enum { BUFFER_ONE_IN = 256, SMALLEST_BUFFER = 8192, BUFFER_DOUBLINGS = 5 };
// Of 100 steps. The rest replace a block by one from malloc.
enum { RESIZES = 20, PASSES = 10, ZEROED = 10 };

typedef struct {
    pthread_t thread;
    uint64_t seed;
} Worker;

static _Atomic(Block *) shared[SHARED_BLOCKS];
static _Atomic uint64_t total;

static size_t random_mixed_size(Random *random) {
    if (random_below(random, BUFFER_ONE_IN) != 0) {
        return random_small_size(random);
    }
    uint32_t low = (uint32_t)SMALLEST_BUFFER << random_below(random, BUFFER_DOUBLINGS);
    return random_between(random, low, 2 * low);
}

// Leaves a block for some other thread, and frees the one that lay there.
static uint64_t pass_on(Block *block, Random *random) {
    // Pairs with the same exchange in other threads, to publish the block's contents.
    return block_consume(atomic_exchange(&shared[random_below(random, SHARED_BLOCKS)], block));
}

static uint64_t step(Block **place, Random *random) {
    uint32_t choice = random_below(random, 100);
    size_t size = random_mixed_size(random);
    if (choice < RESIZES && *place != NULL) {
        *place = block_resize(*place, size);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of blocks at random places
        return 0;
    }
    uint64_t share = choice < RESIZES + PASSES ? pass_on(*place, random) : block_consume(*place);
    *place =
        choice >= 100 - ZEROED ? block_create_zeroed(size) : block_fill(malloc(size), size, random);
    return share;
}

static void *work(void *argument) {
    Random random = {((Worker *)argument)->seed};
    Block *live[LIVE_BLOCKS] = {0};
    uint64_t checksum = 0;
    for (size_t left = random_between(&random, MEAN_STEPS / 2, MEAN_STEPS * 3 / 2); left != 0;
         left--) {
        checksum += step(&live[random_below(&random, LIVE_BLOCKS)], &random);
    }
    for (int index = 0; index < LEFT_BEHIND; index++) {
        checksum += pass_on(live[index], &random);
    }
    total += checksum + consume_all(live + LEFT_BEHIND, LIVE_BLOCKS - LEFT_BEHIND);
    return NULL;
}

int main(int count, char **arguments) {
    size_t threads = scaled(THREADS_IN_ALL, parse_scale(count > 1 ? arguments[1] : NULL));
    Worker workers[THREADS_AT_ONCE] = {0};
    for (size_t number = 0; number < threads + THREADS_AT_ONCE; number++) {
        Worker *worker = &workers[number % THREADS_AT_ONCE];
        if (number >= THREADS_AT_ONCE) {
            pthread_join(worker->thread, NULL);
        }
        if (number < threads) {
            worker->seed = number + 1;
            worker->thread = thread_start(work, worker);
        }
    }
    for (int index = 0; index < SHARED_BLOCKS; index++) {
        total += block_consume(shared[index]);
    }
    print_checksum(total);
    return 0;
}
