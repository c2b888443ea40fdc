// One thread allocates every block and another frees it. Blocks travel in batches through a
// bounded queue, so that the time goes to the allocator and not to the queue.
#include "stress.h"

#include <semaphore.h>

enum { BATCHES = 3000, BATCH_BLOCKS = 1024, QUEUE_BATCHES = 16 };

static Block *queue[QUEUE_BATCHES][BATCH_BLOCKS];
static sem_t empty_batches;
static sem_t full_batches;

static void *produce(void *unused) {
    (void)unused;
    Random random = {1};
    for (int batch = 0; batch < BATCHES; batch++) {
        sem_wait(&empty_batches);
        for (int index = 0; index < BATCH_BLOCKS; index++) {
            queue[batch % QUEUE_BATCHES][index] = block_create(&random);
        }
        sem_post(&full_batches);
    }
    return NULL;
}

int main(void) {
    sem_init(&empty_batches, 0, QUEUE_BATCHES);
    sem_init(&full_batches, 0, 0);
    pthread_t producer = thread_start(produce, NULL);
    uint64_t checksum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        sem_wait(&full_batches);
        for (int index = 0; index < BATCH_BLOCKS; index++) {
            checksum += block_consume(queue[batch % QUEUE_BATCHES][index]);
        }
        sem_post(&empty_batches);
    }
    pthread_join(producer, NULL);
    print_checksum(checksum);
    return 0;
}
