#include "blocks.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocator.h"
#include "require.h"

const size_t sample_sizes[SAMPLE_SIZE_COUNT] = {
    1,    8,    15,   16,    17,    24,    100,   255,    256,    257, 1000,    1024,
    4095, 4096, 4097, 16384, 40000, 65535, 65536, 131072, 262145, MIB, MIB + 1, 3 * MIB,
};

size_t opaque_size(size_t size) {
    return size;
}

void *opaque_pointer(void *pointer) {
    return pointer;
}

size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

bool is_aligned(const void *pointer, size_t alignment) {
    return pointer != NULL && (uintptr_t)pointer % alignment == 0;
}

bool holds_only(const void *block, size_t size, unsigned char byte) {
    const unsigned char *bytes = block;
    unsigned char difference = 0;
    for (size_t index = 0; index < size; index++) { // not through libc: the block may be freed
        difference |= bytes[index] ^ byte;
    }
    return difference == 0;
}

void copy_directly(void *to, const void *from, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ((volatile char *)to)[index] = ((const volatile char *)from)[index];
    }
}

void fill_directly(void *to, unsigned char byte, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ((volatile unsigned char *)to)[index] = byte;
    }
}

// The period is prime, so no shift by a power of two gives the same bytes.
enum { PATTERN_PERIOD = 251 };

void write_pattern(void *block, size_t size) {
    unsigned char *bytes = block;
    size_t written = 0;
    for (; written < size && written < PATTERN_PERIOD; written++) {
        bytes[written] = (unsigned char)(written + 1);
    }
    for (; written < size; written *= 2) {
        memcpy(bytes + written, bytes, written < size - written ? written : size - written);
    }
}

bool holds_pattern(const void *block, size_t size) {
    const unsigned char *bytes = block;
    for (size_t index = 0; index < size && index < PATTERN_PERIOD; index++) {
        if (bytes[index] != index + 1) {
            return false;
        }
    }
    return size <= PATTERN_PERIOD ||
           memcmp(bytes, bytes + PATTERN_PERIOD, size - PATTERN_PERIOD) == 0;
}

void *patterned_block(size_t size) {
    void *block = malloc(size);
    REQUIRE(block != NULL);
    write_pattern(block, size);
    return block;
}

void require_live_block(void *block, size_t size) {
    REQUIRE(is_aligned(block, 16));
    REQUIRE_AT_LEAST(malloc_usable_size(block), size);
    if (on_moat()) {
        REQUIRE(moat_freeable(block));
        REQUIRE_EQUAL(moat_room(block), size);
    }
    write_pattern(block, size);
}

void require_freed(const void *block) {
    if (on_moat()) {
        REQUIRE(!moat_freeable(block));
    }
}

struct batch allocate_batch(size_t total_size, size_t block_size) {
    struct batch batch = {.count = total_size / block_size};
    batch.blocks = mmap(NULL, batch.count * sizeof(void *), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(batch.blocks != MAP_FAILED);
    for (size_t index = 0; index < batch.count; index++) {
        batch.blocks[index] = malloc(block_size);
        REQUIRE(batch.blocks[index] != NULL);
        memset(batch.blocks[index], 1, block_size);
    }
    return batch;
}

void thin_out_batch(struct batch batch, size_t keep_one_in) {
    for (size_t index = 0; index < batch.count; index++) {
        if (index % keep_one_in != keep_one_in - 1) {
            free(batch.blocks[index]);
            batch.blocks[index] = NULL;
        }
    }
}

void free_batch(struct batch batch) {
    for (size_t index = 0; index < batch.count; index++) {
        free(batch.blocks[index]);
    }
    REQUIRE(munmap(batch.blocks, batch.count * sizeof(void *)) == 0);
}

// Mostly small; one in 32 reaches up to 512 KiB.
static size_t random_size(uint64_t *random) {
    size_t limit = next_random(random) % 32 == 0 ? 512 * KIB : 16u << next_random(random) % 9;
    return 1 + next_random(random) % limit;
}

static void *replace_block(void *block, size_t old_size, size_t size, uint64_t choice) {
    if (choice == 0) {
        block = realloc(block, size);
        REQUIRE(block != NULL && holds_pattern(block, old_size < size ? old_size : size));
        return block;
    }
    free(block);
    if (choice == 1) {
        block = calloc(1, size);
        REQUIRE(block != NULL && holds_only(block, size, 0));
        return block;
    }
    block = choice == 2 ? memalign(64, size) : malloc(size);
    REQUIRE(block != NULL);
    return block;
}

void churn(uint64_t seed, size_t steps) {
    enum { LIVE_BLOCKS = 64 };
    void *blocks[LIVE_BLOCKS] = {0};
    size_t sizes[LIVE_BLOCKS] = {0};
    for (size_t step = 0; step < steps; step++) {
        size_t index = next_random(&seed) % LIVE_BLOCKS;
        size_t size = random_size(&seed);
        REQUIRE(holds_pattern(blocks[index], sizes[index]));
        blocks[index] = replace_block(blocks[index], sizes[index], size, next_random(&seed) % 6);
        sizes[index] = size;
        write_pattern(blocks[index], size);
    }
    for (size_t index = 0; index < LIVE_BLOCKS; index++) {
        REQUIRE(holds_pattern(blocks[index], sizes[index]));
        free(blocks[index]);
    }
}
