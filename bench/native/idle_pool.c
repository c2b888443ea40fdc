// A pool of threads serves a rush of requests of up to 8 MB each, and keeps a little of each for
// good. Then the threads wait for more, and the program rests.
//
// usage: idle_pool [SCALE]
#define _GNU_SOURCE
#include "resting.h"

enum { THREADS = 32, REQUESTS = 24, MOST_BLOCKS = 30000, KEPT_OF_A_REQUEST = 4 };

typedef struct {
    Random random;
    size_t requests;
    uint64_t checksum;
    Block *kept[REQUESTS][KEPT_OF_A_REQUEST];
} Worker;

static pthread_barrier_t rush_is_over;

static void serve(Worker *worker, Block **kept) {
    Random *random = &worker->random;
    size_t count = random_between(random, 1000, MOST_BLOCKS);
    size_t reply_size = random_between(random, 16 * 1024, 2 * 1024 * 1024);
    Block **blocks = require(malloc(count * sizeof(Block *)));
    for (size_t index = 0; index < count; index++) {
        blocks[index] = block_create(random);
    }
    for (size_t index = 0; index < KEPT_OF_A_REQUEST; index++) {
        Block **chosen = &blocks[random_below(random, (uint32_t)count)];
        kept[index] = *chosen;
        *chosen = NULL;
    }
    Block *reply = block_fill(malloc(reply_size), reply_size, random);
    worker->checksum += consume_all(blocks, count) + block_consume(reply);
    free(blocks);
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (size_t request = 0; request < worker->requests; request++) {
        serve(worker, worker->kept[request]);
    }
    pthread_barrier_wait(&rush_is_over);
    pause();
    return NULL;
}

int main(int count, char **arguments) {
    static Worker workers[THREADS];
    double scale = parse_scale(count > 1 ? arguments[1] : NULL);
    pthread_barrier_init(&rush_is_over, NULL, THREADS + 1);
    for (size_t index = 0; index < THREADS; index++) {
        workers[index] = (Worker){{index + 1}, .requests = scaled(REQUESTS, scale)};
        thread_start(work, &workers[index]);
    }
    pthread_barrier_wait(&rush_is_over);
    uint64_t checksum = 0;
    for (size_t index = 0; index < THREADS; index++) {
        checksum += workers[index].checksum;
    }
    rest();
    end_as_it_is(checksum);
}
