// Replaces and resizes buffers of 64 KiB to 8 MiB, and writes to every page of each.
#include "stress.h"

enum { BUFFERS = 64, STEPS = 5000, SMALLEST = 64 * 1024, DOUBLINGS = 7, PAGE = 4096 };
enum { RESIZE_ONE_IN = 3 };

typedef struct {
    unsigned char *bytes;
    size_t size;
} Buffer;

// Each doubling of the size is equally likely.
static size_t random_large_size(Random *random) {
    uint32_t low = (uint32_t)SMALLEST << random_below(random, DOUBLINGS);
    return random_between(random, low, 2 * low);
}

// Takes over a block whose first `kept` bytes hold data, and writes to the pages after those.
static Buffer buffer_fill(void *block, size_t kept, size_t size, int value) {
    Buffer buffer = {require(block), size};
    for (size_t offset = (kept + PAGE - 1) / PAGE * PAGE; offset < size; offset += PAGE) {
        buffer.bytes[offset] = (unsigned char)value;
    }
    return buffer;
}

static uint64_t buffer_consume(Buffer buffer) {
    uint64_t checksum = 0;
    for (size_t offset = 0; offset < buffer.size; offset += PAGE) {
        checksum += buffer.bytes[offset];
    }
    free(buffer.bytes);
    return checksum;
}

int main(void) {
    Random random = {1};
    Buffer buffers[BUFFERS] = {0};
    uint64_t checksum = 0;
    for (int step = 0; step < STEPS; step++) {
        Buffer *buffer = &buffers[random_below(&random, BUFFERS)];
        size_t size = random_large_size(&random);
        if (random_below(&random, RESIZE_ONE_IN) == 0) {
            *buffer = buffer_fill(realloc(buffer->bytes, size), buffer->size, size, step);
        } else {
            checksum += buffer_consume(*buffer);
            *buffer = buffer_fill(malloc(size), 0, size, step);
        }
    }
    for (int index = 0; index < BUFFERS; index++) {
        checksum += buffer_consume(buffers[index]);
    }
    print_checksum(checksum);
    return 0;
}
