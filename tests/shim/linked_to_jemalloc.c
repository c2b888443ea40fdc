// A program linked to jemalloc that mixes malloc and free with jemalloc's own functions.
#include <stdlib.h>

#include <jemalloc/jemalloc.h>

#include "support/support.h"

SCENARIO(blocks_from_malloc_go_to_dallocx_and_sdallocx) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        void *first = patterned_block(size);
        void *second = patterned_block(size);
        REQUIRE_AT_LEAST(sallocx(first, 0), size);
        REQUIRE_EQUAL(sallocx(first, 0), malloc_usable_size(first));
        dallocx(first, 0);
        sdallocx(second, size, 0);
        require_freed(first);
        require_freed(second);
    }
}

SCENARIO(mallocx_obeys_its_flags_and_its_blocks_go_to_free) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        for (size_t alignment = 16; alignment <= 64 * KIB; alignment *= 4) {
            void *block =
                mallocx(size, MALLOCX_ALIGN(alignment) | MALLOCX_ZERO | MALLOCX_TCACHE_NONE);
            REQUIRE(is_aligned(block, alignment) && holds_only(block, size, 0));
            require_live_block(block, size);
            free(opaque_pointer(block));
            require_freed(block);
        }
    }
}

// Containers ask nallocx how much they will get, use all of it, and may free with either size.
SCENARIO(nallocx_promises_what_a_block_really_holds) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t promised = nallocx(sample_sizes[index], 0);
        void *block = mallocx(sample_sizes[index], 0);
        REQUIRE_AT_LEAST(promised, sample_sizes[index]);
        REQUIRE_EQUAL(sallocx(block, 0), promised);
        write_pattern(opaque_pointer(block), promised);
        sdallocx(block, promised, 0);
    }
}

SCENARIO(rallocx_keeps_the_contents_aligns_and_zeroes_the_rest) {
    char *block = patterned_block(100);
    for (size_t size = 300; size < 4 * MIB; size *= 3) {
        size_t old_size = sallocx(block, 0);
        write_pattern(block, old_size);
        free(patterned_block(size)); // leaves dirty memory about
        block = rallocx(block, size, MALLOCX_ALIGN(256) | MALLOCX_ZERO);
        REQUIRE(is_aligned(block, 256) && holds_pattern(block, old_size));
        REQUIRE(holds_only(block + old_size, size - old_size, 0));
    }
    free(block);
}

SCENARIO(xallocx_never_moves_and_tells_the_size_it_reached) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        void *block = patterned_block(size);
        size_t reached = xallocx(block, size + 1, 0, 0);
        REQUIRE_AT_LEAST(reached, size);
        REQUIRE_EQUAL(sallocx(block, 0), reached);
        REQUIRE(holds_pattern(block, size));
        write_pattern(block, reached);
        REQUIRE_EQUAL(xallocx(block, (size_t)1 << 60, 0, 0), reached);
        sdallocx(block, reached, 0);
    }
}
