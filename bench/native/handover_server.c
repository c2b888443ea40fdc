// A server whose threads do not last. Each replaces random blocks of one group of clients, then
// hands the group to a new thread and ends, so that blocks outlive the thread that made them.
#include "stress.h"

#include <semaphore.h>

enum { GROUPS = 8, CLIENTS = 2000, THREADS_FOR_GROUP = 25, REQUESTS = 15000 };
enum { SMALLEST = 8, LARGEST = 1000 };

typedef struct {
    Block *blocks[CLIENTS];
    Random random;
    int threads_left;
    uint64_t checksum;
} Group;

static Group groups[GROUPS];
static sem_t finished;

static Block *client_state(Random *random) {
    size_t size = random_between(random, SMALLEST, LARGEST);
    return block_fill(malloc(size), size, random);
}

static void *serve(void *argument) {
    Group *group = argument;
    Random random = group->random;
    uint64_t checksum = 0;
    for (int request = 0; request < REQUESTS; request++) {
        Block **place = &group->blocks[random_below(&random, CLIENTS)];
        checksum += block_consume(*place);
        *place = client_state(&random);
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of blocks at random places
    group->random = random;
    group->checksum += checksum;
    if (--group->threads_left != 0) {
        pthread_detach(thread_start(serve, group));
    } else {
        sem_post(&finished);
    }
    return NULL;
}

int main(void) {
    sem_init(&finished, 0, 0);
    for (int index = 0; index < GROUPS; index++) {
        Group *group = &groups[index];
        group->random.state = (uint64_t)index + 1;
        group->threads_left = THREADS_FOR_GROUP;
        for (int client = 0; client < CLIENTS; client++) {
            group->blocks[client] = client_state(&group->random);
        }
        pthread_detach(thread_start(serve, group));
    }
    for (int index = 0; index < GROUPS; index++) {
        sem_wait(&finished);
    }
    uint64_t checksum = 0;
    for (int index = 0; index < GROUPS; index++) {
        checksum += groups[index].checksum + consume_all(groups[index].blocks, CLIENTS);
    }
    print_checksum(checksum);
    return 0;
}
