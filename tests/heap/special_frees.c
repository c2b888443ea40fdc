// Freeing with a size check, and freeing for ever.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "support/probes.h"
#include "support/violations.h"

MOAT_SCENARIO(a_wrong_size_frees_nothing) {
    watch_violations();
    FOR_EACH_KIND_OF_SIZE() {
        void *block = malloc(size);
        const size_t wrong_sizes[] = {size - 1, size + 1, SIZE_MAX};
        for (size_t index = 0; index < COUNT_OF(wrong_sizes); index++) {
            REQUIRE_EQUAL(moat_free_sized(block, wrong_sizes[index]), EINVAL);
            REQUIRE_VIOLATION("size-mismatch", "moat_free_sized", NULL, MOAT_BLOCKED);
        }
        REQUIRE_EQUAL(moat_free_sized(block, size), 0);
        REQUIRE_EQUAL(moat_free_sized(block, size), EINVAL);
        REQUIRE_VIOLATION("double-free", "moat_free_sized", NULL, MOAT_BLOCKED);
    }
    REQUIRE(moat_free_sized(NULL, 1) == 0 && moat_free_forever(NULL) == 0);
}

// One block at a time, and then many at once, so that all free memory of that size is used.
static bool comes_back(const char *address, size_t size) {
    static char *blocks[10000];
    size_t count = size < KIB ? COUNT_OF(blocks) : 100;
    bool found = false;
    for (size_t index = 0; index < count; index++) {
        found |= (char *)freed(malloc(size)) == address;
    }
    for (size_t round = 0; round < 3; round++) {
        for (size_t index = 0; index < count; index++) {
            blocks[index] = malloc(size);
            found |= (size_t)(address - blocks[index]) < size;
        }
        for (size_t index = 0; index < count; index++) {
            free(blocks[index]);
        }
    }
    return found;
}

MOAT_SCENARIO(an_address_freed_for_ever_never_comes_back) {
    watch_violations();
    set_options("zero=off,poison=256,random=off,sample=off,trim=off,quarantine=short");
    FOR_EACH_KIND_OF_SIZE() {
        warm_up(size);
        REQUIRE(comes_back((char *)freed(malloc(size)), size));
        char *block = malloc(size);
        moat_handle handle = moat_handle_of(block);
        REQUIRE_EQUAL(moat_free_forever(block), 0);
        REQUIRE(!comes_back(block, size) && moat_room(block) == 0 && !moat_handle_get(handle));
        free(block);
        REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED);
    }
}

MOAT_SCENARIO(large_blocks_freed_for_ever_give_their_memory_back) {
    size_t before = resident_bytes();
    for (size_t size = MIB; size <= 64 * MIB; size *= 2) {
        REQUIRE_EQUAL(moat_free_forever(filled_block(size, 1)), 0);
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 2 * MIB);
}

static bool outlasts_its_heap(bool forever) {
    moat_heap *heap = moat_heap_create("first", NULL);
    char *block = moat_heap_alloc(heap, 100, 0);
    REQUIRE_EQUAL(forever ? moat_free_forever(block) : moat_free_sized(block, 100), 0);
    bool given_up = false;
    for (size_t count = 0; count < 1000; count++) {
        REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
        heap = moat_heap_create("later", NULL);
        given_up |= moat_room(block) == SIZE_MAX;
        moat_heap_alloc(heap, 100, 0);
        given_up |= is_readable(block);
    }
    return !given_up;
}

MOAT_SCENARIO(an_address_freed_for_ever_outlasts_its_heap) {
    REQUIRE(!outlasts_its_heap(false));
    REQUIRE(outlasts_its_heap(true));
}

MOAT_SCENARIO(heaps_that_are_kept_for_ever_share_a_mapping) {
    size_t before = mapping_count();
    for (size_t count = 0; count < 500; count++) {
        moat_heap *heap = moat_heap_create("request", NULL);
        REQUIRE_EQUAL(moat_free_forever(moat_heap_alloc(heap, 100, 0)), 0);
        REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    }
    REQUIRE_AT_MOST(mapping_count(), before + 50);
}
