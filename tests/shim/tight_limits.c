// Close to a limit on address space, what was freed or refused leaves the rest usable.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/support.h"

static const size_t TIB = 1024 * GIB;

static void allow_only(size_t more_bytes) {
    size_t limit = mapped_bytes() + more_bytes;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, RLIM_INFINITY}) == 0);
}

SCENARIO(realloc_grows_in_steps_to_nearly_the_whole_limit) {
    allow_only(256 * MIB);
    void *block = malloc(32 * MIB);
    REQUIRE(block != NULL);
    write_pattern(block, MIB);
    for (size_t size = 33 * MIB; size <= 240 * MIB; size += MIB) {
        block = realloc(block, size);
        REQUIRE(block != NULL);
    }
    REQUIRE(holds_pattern(block, MIB));
    free(block);
}

static void *blocks[32768];

// Gives the number of blocks, none of which is touched.
static size_t fill(size_t limit) {
    allow_only(limit);
    size_t count = 0;
    while ((blocks[count] = malloc(200000)) != NULL) {
        REQUIRE(++count < COUNT_OF(blocks));
    }
    REQUIRE_AT_LEAST(count * 200000, limit / 8 * 5);
    return count;
}

static void fill_and_free_last_first(size_t limit) {
    for (size_t count = fill(limit); count > 0; count--) {
        free(blocks[count - 1]);
    }
}

SCENARIO(a_heap_that_was_filled_and_freed_serves_a_huge_block) {
    const size_t limits[] = {3200 * MIB, 256 * MIB};
    for (size_t index = 0; index < COUNT_OF(limits); index++) {
        fill_and_free_last_first(limits[index]);
        void *huge = malloc(40 * MIB);
        REQUIRE(huge != NULL);
        free(huge);
    }
}

SCENARIO(the_program_can_map_what_a_full_heap_held) {
    fill_and_free_last_first(256 * MIB);
    REQUIRE(mmap(NULL, 200 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

// The failure makes the allocator unmap what it can, which leaves thousands of holes.
SCENARIO(a_heap_full_of_holes_is_still_given_back) {
    size_t before = mapped_bytes();
    size_t count = fill(3200 * MIB);
    for (size_t index = 0; index < count; index += 2) {
        free(blocks[index]);
    }
    REQUIRE(malloc(3000 * MIB) == NULL);
    for (size_t index = 1; index < count; index += 2) {
        free(blocks[index]);
    }
    malloc_trim(0);
    REQUIRE_AT_MOST(mapped_bytes(), before + 64 * MIB);
    REQUIRE(malloc(2 * GIB) != NULL);
}

// The refused block would have run into a mapping of the program's, far beyond the heap's end.
SCENARIO(a_failed_huge_malloc_leaves_nothing_behind) {
    uintptr_t heap = (uintptr_t)patterned_block(1) & ~(page_size() - 1);
    void *obstacle = (void *)(heap + TIB);
    REQUIRE(mmap(obstacle, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
            MAP_FAILED);
    allow_only(GIB);
    size_t before = mapped_bytes();
    REQUIRE(malloc(opaque_size(2 * TIB)) == NULL && errno == ENOMEM);
    REQUIRE_AT_MOST(mapped_bytes(), before + MIB);
    REQUIRE(malloc(40 * MIB) != NULL);
    REQUIRE_AT_MOST(mapped_bytes(), before + 44 * MIB);
}

static void take_all_memory(void) {
    allow_only(16 * MIB);
    for (size_t size = 200000; size != 0; size = size * 7 / 8) {
        while (malloc(size) != NULL) {
        }
    }
}

SCENARIO(a_shrinking_realloc_never_fails) {
    const size_t sizes[] = {100, 4000, 60000, 300000, 33 * MIB};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        blocks[index] = patterned_block(sizes[index]);
    }
    take_all_memory();
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        void *shrunk = realloc(blocks[index], sizes[index] / 4);
        REQUIRE(shrunk != NULL && holds_pattern(shrunk, sizes[index] / 4));
    }
}
