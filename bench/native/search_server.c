// For each request, a thread copies a random 512 KiB chunk of a sorted 256 MiB set into a new
// block, binary-searches it and frees it. With --floor, each thread has a buffer mapped beforehand
// instead.
//
// usage: search_server [--floor] [SCALE]
#define _GNU_SOURCE
#include "figures.h"
#include "stress.h"

#include <stdbool.h>
#include <sys/mman.h>

enum { THREADS = 4, REQUESTS = 4000, SET_CHUNKS = 512, CHUNK_BYTES = 512 * 1024 };
enum { CHUNK_KEYS = CHUNK_BYTES / sizeof(uint64_t), KEY_SPACING = 4 };

typedef struct {
    pthread_t thread;
    uint64_t seed;
    uint64_t *buffer; // NULL unless this is the floor
    uint64_t checksum;
} Worker;

static uint64_t *set;
static size_t set_chunks;
static size_t requests;

static void *map(size_t bytes, int flags) {
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return require(memory == MAP_FAILED ? NULL : memory);
}

// The set is not from malloc, so that it lies in the same kind of pages on every allocator.
static void build_set(void) {
    set = map(set_chunks * CHUNK_BYTES, 0);
    madvise(set, set_chunks * CHUNK_BYTES, MADV_HUGEPAGE);
    Random random = {1};
    for (size_t index = 0; index < set_chunks * CHUNK_KEYS; index++) {
        set[index] = index * KEY_SPACING + random_below(&random, KEY_SPACING);
    }
}

static size_t lower_bound(const uint64_t *keys, uint64_t wanted) {
    size_t low = 0;
    size_t high = CHUNK_KEYS;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (keys[middle] < wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void *serve(void *argument) {
    Worker *worker = argument;
    Random random = {worker->seed};
    uint64_t checksum = 0;
    for (size_t request = 0; request < requests; request++) {
        const uint64_t *chunk = set + random_below(&random, (uint32_t)set_chunks) * CHUNK_KEYS;
        uint64_t *copy = worker->buffer != NULL ? worker->buffer : require(malloc(CHUNK_BYTES));
        memcpy(copy, chunk, CHUNK_BYTES);
        checksum += lower_bound(copy, chunk[0] + random_below(&random, CHUNK_KEYS * KEY_SPACING));
        if (copy != worker->buffer) {
            free(copy);
        }
    }
    worker->checksum = checksum;
    return NULL;
}

int main(int count, char **arguments) {
    bool is_floor = count > 1 && strcmp(arguments[1], "--floor") == 0;
    double scale = parse_scale(arguments[is_floor ? 2 : 1]);
    set_chunks = scaled(SET_CHUNKS, scale);
    requests = scaled(REQUESTS, scale);
    build_set();

    Worker workers[THREADS];
    for (int index = 0; index < THREADS; index++) {
        workers[index].seed = (uint64_t)index + 1;
        workers[index].buffer = is_floor ? map(CHUNK_BYTES, MAP_POPULATE) : NULL;
    }
    uint64_t start = now_nanoseconds();
    for (int index = 0; index < THREADS; index++) {
        workers[index].thread = thread_start(serve, &workers[index]);
    }
    uint64_t checksum = 0;
    for (int index = 0; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        checksum += workers[index].checksum;
    }
    // Building the set takes the same time everywhere, and would flatter every ratio.
    write_figure("serving_ms", (double)(now_nanoseconds() - start) / 1e6);
    print_checksum(checksum);
    return 0;
}
