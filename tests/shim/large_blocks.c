// Very many large blocks, and very long growth.
#include <stdlib.h>

#include "support/support.h"

enum { BLOCK_COUNT = 100000, DEFAULT_MAX_MAP_COUNT = 65530 };

MOAT_SCENARIO(a_hundred_thousand_stay_far_below_the_limit_on_mappings) {
    static void *blocks[BLOCK_COUNT];
    for (size_t index = 0; index < BLOCK_COUNT; index++) {
        blocks[index] = malloc(260 * KIB + index % 7 * 10000);
        REQUIRE(blocks[index] != NULL);
        if (index % 5000 == 0) { // stop long before untouched blocks could fill the machine
            REQUIRE_AT_MOST(resident_bytes(), 32 * MIB + index * 3 * page_size());
        }
    }
    REQUIRE_AT_MOST(mapping_count(), DEFAULT_MAX_MAP_COUNT / 4);
    // The worst case for an allocator that unmaps: every hole splits a mapping.
    for (size_t index = 0; index < BLOCK_COUNT; index += 2) {
        free(blocks[index]);
    }
    REQUIRE_AT_MOST(mapping_count(), DEFAULT_MAX_MAP_COUNT / 4);
    for (size_t index = 1; index < BLOCK_COUNT; index += 2) {
        free(blocks[index]);
    }
}

enum { STEP = 4096, MARK_EVERY = 64 * STEP };

struct buffer {
    char *bytes;
    size_t size;
    size_t moves;
    size_t bytes_moved;
};

// Moving costs time in proportion to the size, whether by copying or by remapping. So the time is
// linear if the bytes moved are within a constant factor of the final size.
static void grow_one_step(struct buffer *buffer, size_t final_size) {
    uintptr_t old_address = (uintptr_t)buffer->bytes;
    buffer->bytes = realloc(buffer->bytes, buffer->size + STEP);
    REQUIRE(buffer->bytes != NULL);
    if ((uintptr_t)buffer->bytes != old_address) {
        buffer->moves++;
        buffer->bytes_moved += buffer->size;
        REQUIRE_AT_MOST(buffer->moves, 200);
        REQUIRE_AT_MOST(buffer->bytes_moved, 10 * final_size);
    }
    if (buffer->size % MARK_EVERY == 0) {
        *(size_t *)(buffer->bytes + buffer->size) = buffer->size;
    }
    buffer->size += STEP;
}

static void check_and_free(struct buffer *buffer) {
    for (size_t offset = 0; offset < buffer->size; offset += MARK_EVERY) {
        REQUIRE_EQUAL(*(size_t *)(buffer->bytes + offset), offset);
    }
    free(buffer->bytes);
}

SCENARIO(a_buffer_grows_to_1_gib_in_4_kib_steps_in_linear_time) {
    struct buffer buffer = {0};
    while (buffer.size < GIB) {
        grow_one_step(&buffer, GIB);
    }
    check_and_free(&buffer);
}

MOAT_SCENARIO(two_buffers_that_grow_in_turn_take_linear_time) {
    struct buffer first = {0};
    struct buffer second = {0};
    while (first.size < 256 * MIB) {
        grow_one_step(&first, 256 * MIB);
        grow_one_step(&second, 256 * MIB);
    }
    check_and_free(&first);
    check_and_free(&second);
}
