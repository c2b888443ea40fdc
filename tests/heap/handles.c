// A handle gives its pointer for as long as that very block lives.
#include <errno.h>
#include <stdlib.h>

#include "support/probes.h"

// Allocates and frees until a block comes at `address`.
static void *reuse(const void *address, size_t size) {
    for (size_t tries = 0; tries < 1000000; tries++) {
        void *block = malloc(size);
        if (block == address) {
            return block;
        }
        free(block);
    }
    fail_at(__FILE__, __LINE__, "the address was never used again");
}

MOAT_SCENARIO(a_handle_ends_with_its_block) {
    FOR_EACH_KIND_OF_SIZE() {
        char *block = malloc(size);
        moat_handle first = moat_handle_of(block);
        moat_handle last = moat_handle_of(block + size - 1);
        REQUIRE(moat_handle_get(first) == block && moat_handle_get(last) == block + size - 1);
        free(block);
        REQUIRE(moat_handle_get(first) == NULL && moat_handle_get(last) == NULL);
    }
}

MOAT_SCENARIO(a_handle_is_not_fooled_by_reuse) {
    set_options("random=start,sample=off,quarantine=short");
    for (size_t size = 24; size < 4 * MIB; size *= 100) {
        void *neighbour = malloc(size); // keeps the slab alive
        free(malloc(size));
        void *block = malloc(size);
        moat_handle old = moat_handle_of(block);
        void *again = reuse(freed(block), size);
        REQUIRE(moat_freeable(old.pointer)); // a plain pointer is fooled
        REQUIRE(moat_handle_get(moat_handle_of(again)) == again && moat_handle_get(old) == NULL);
        free(neighbour);
    }
}

MOAT_SCENARIO(realloc_ends_a_handle_unless_it_fails) {
    FOR_EACH_KIND_OF_SIZE() {
        void *block = malloc(size);
        moat_handle handle = moat_handle_of(block);
        REQUIRE(realloc(opaque_pointer(block), opaque_size(PTRDIFF_MAX)) == NULL);
        REQUIRE(moat_handle_get(handle) == block);
        block = realloc(block, size + 1);
        REQUIRE(moat_handle_get(handle) == NULL);
        handle = moat_handle_of(block);
        free(realloc(block, 5 * size));
        REQUIRE(moat_handle_get(handle) == NULL);
    }
}

MOAT_SCENARIO(a_handle_ends_with_its_heap) {
    moat_heap *heap = moat_heap_create("owner", NULL);
    moat_handle handles[COUNT_OF(KINDS_OF_SIZE)];
    FOR_EACH_KIND_OF_SIZE() {
        handles[kind] = moat_handle_of(moat_heap_alloc(heap, size, 0));
        REQUIRE(moat_handle_get(handles[kind]) != NULL);
    }
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    FOR_EACH_KIND_OF_SIZE() {
        REQUIRE(moat_handle_get(handles[kind]) == NULL);
    }
}

MOAT_SCENARIO(only_a_live_block_has_a_handle) {
    char *block = malloc(10);
    void *others[] = {NULL, &block, block + 10, freed(malloc(10))};
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        moat_handle handle = moat_handle_of(others[index]);
        REQUIRE(errno == EINVAL && handle.pointer == NULL && handle.generation == 0);
    }
    uint64_t random = 1;
    uint64_t real = moat_handle_of(block).generation;
    for (size_t time = 0; time < 100000; time++) {
        uint64_t made_up = next_random(&random) >> time % 64;
        REQUIRE(made_up == real || moat_handle_get((moat_handle){block, made_up}) == NULL);
    }
}

MOAT_SCENARIO(handles_cost_memory_only_while_their_blocks_live) {
    set_options("sample=off");
    size_t before = 0;
    for (size_t round = 0; round < 6; round++) {
        struct batch batch = allocate_batch(4 * MIB, 40);
        for (size_t index = 0; index < batch.count; index++) {
            REQUIRE(moat_handle_get(moat_handle_of(batch.blocks[index])) == batch.blocks[index]);
        }
        before = round == 1 ? resident_bytes() : before;
        REQUIRE_AT_MOST(resident_bytes(), round < 2 ? GIB : before + MIB);
        free_batch(batch);
    }
}
