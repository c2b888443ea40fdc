// Threads write again and again to tiny blocks of their own. That is slow if the allocator puts two
// threads' blocks in one cache line, either of its own accord or by reusing the block that each
// thread is first given to free, since those were made side by side.
#include "stress.h"

enum { THREADS = 4, BLOCKS = 160000, WRITES = 500, COUNTERS = 2 };

typedef struct {
    pthread_t thread;
    void *gift;
    uint64_t checksum;
} Worker;

static void *work(void *argument) {
    Worker *worker = argument;
    free(worker->gift);
    uint64_t checksum = 0;
    for (uint64_t number = 0; number < BLOCKS; number++) {
        volatile uint64_t *counters = require(malloc(COUNTERS * sizeof(uint64_t)));
        counters[0] = number;
        counters[1] = 0;
        for (uint64_t write = 0; write < WRITES; write++) {
            counters[0] += write;
            counters[1] += counters[0];
        }
        checksum += counters[1];
        free((void *)counters);
    }
    worker->checksum = checksum;
    return NULL;
}

int main(void) {
    Worker workers[THREADS];
    for (int index = 0; index < THREADS; index++) {
        workers[index].gift = require(malloc(COUNTERS * sizeof(uint64_t)));
    }
    for (int index = 0; index < THREADS; index++) {
        workers[index].thread = thread_start(work, &workers[index]);
    }
    uint64_t checksum = 0;
    for (int index = 0; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        checksum += workers[index].checksum;
    }
    print_checksum(checksum);
    return 0;
}
