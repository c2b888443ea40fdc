// What the stress loops share: seeded numbers, a mix of sizes, and blocks that hold data.
//
// A checksum is a sum over blocks, so it does not depend on which thread frees a block, or when.
#ifndef BENCH_STRESS_H
#define BENCH_STRESS_H

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t state;
} Random;

// A linear congruential generator. Its low bits are weak, so only the high half is used.
static inline uint32_t random_below(Random *random, uint32_t limit) {
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(((random->state >> 32) * limit) >> 32);
}

static inline size_t random_between(Random *random, uint32_t low, uint32_t high) {
    return low + random_below(random, high - low + 1);
}

// Mostly nodes and short strings, some records, a few buffers.
static inline size_t random_small_size(Random *random) {
    uint32_t percent = random_below(random, 100);
    if (percent < 80) {
        return random_between(random, 8, 128);
    }
    return percent < 98 ? random_between(random, 129, 1024) : random_between(random, 1025, 8192);
}

static inline void *require(void *block) {
    if (block == NULL) {
        errx(1, "out of memory");
    }
    return block;
}

typedef struct {
    uint32_t size;
    unsigned char payload[];
} Block;

static inline Block *block_fill(void *memory, size_t size, Random *random) {
    Block *block = require(memory);
    block->size = (uint32_t)size;
    memset(block->payload, (int)random_below(random, 256), size - sizeof(Block));
    return block;
}

static inline Block *block_create(Random *random) {
    size_t size = random_small_size(random);
    return block_fill(malloc(size), size, random);
}

// Only the header is written, so the checksum shows whether calloc gave zeros.
static inline Block *block_create_zeroed(size_t size) {
    Block *block = require(calloc(1, size));
    block->size = (uint32_t)size;
    return block;
}

// New bytes repeat the first, so the checksum shows whether realloc kept the data.
static inline Block *block_resize(Block *old, size_t size) {
    Block *block = require(realloc(old, size));
    if (size > block->size) {
        memset((char *)block + block->size, block->payload[0], size - block->size);
    }
    block->size = (uint32_t)size;
    return block;
}

// Reads both ends of a block, frees it, and returns its share of the checksum.
static inline uint64_t block_consume(Block *block) {
    if (block == NULL) {
        return 0;
    }
    uint64_t share = (uint64_t)block->size * block->payload[block->size - sizeof(Block) - 1];
    free(block);
    return share;
}

static inline uint64_t consume_all(Block **blocks, size_t count) {
    uint64_t checksum = 0;
    for (size_t index = 0; index < count; index++) {
        checksum += block_consume(blocks[index]);
    }
    return checksum;
}

static inline pthread_t thread_start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0) {
        errx(1, "cannot start a thread");
    }
    return thread;
}

// The share of its full work that a program does. `text` is NULL if no argument was given.
static inline double parse_scale(const char *text) {
    if (text == NULL) {
        return 1;
    }
    char *end;
    double scale = strtod(text, &end);
    if (*end != '\0' || !(scale > 0 && scale <= 1)) {
        errx(2, "the scale must be above 0 and at most 1, not '%s'", text);
    }
    return scale;
}

static inline size_t scaled(size_t full, double scale) {
    size_t count = (size_t)((double)full * scale + 0.5);
    return count == 0 ? 1 : count;
}

static inline void print_checksum(uint64_t checksum) {
    printf("checksum %" PRIu64 "\n", checksum);
}

#endif
