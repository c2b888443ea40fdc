// moat_worth_moving.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"

enum { SIZE = 300 };

static const size_t PEAK = 40 * MIB;

// One block in five is left, so that hardly a page is free.
static struct batch sparse_batch(void) {
    struct batch batch = allocate_batch(PEAK, SIZE);
    uint64_t random = 1;
    for (size_t index = 0; index < batch.count; index++) {
        write_pattern(batch.blocks[index], SIZE);
        if (next_random(&random) % 5 != 0) {
            free(batch.blocks[index]);
            batch.blocks[index] = NULL;
        }
    }
    return batch;
}

static size_t move_blocks(struct batch batch, bool (*is_chosen)(const void *block)) {
    size_t moved = 0;
    for (size_t index = 0; index < batch.count; index++) {
        void *old = batch.blocks[index];
        if (is_chosen(old)) {
            batch.blocks[index] = memcpy(filled_block(SIZE, 0), old, SIZE);
            free(old);
            moved++;
        }
        REQUIRE(old == NULL || holds_pattern(batch.blocks[index], SIZE));
    }
    malloc_trim(0);
    return moved;
}

static void require_compacts(struct batch batch, size_t before) {
    malloc_trim(0);
    REQUIRE_AT_LEAST(resident_bytes(), before + PEAK * 3 / 4);
    REQUIRE_BETWEEN(move_blocks(batch, moat_worth_moving), batch.count / 10, batch.count / 4);
    REQUIRE_AT_MOST(resident_bytes(), before + PEAK * 2 / 5);
    size_t passes = 1;
    while (move_blocks(batch, moat_worth_moving) != 0) {
        REQUIRE_AT_MOST(++passes, 6);
    }
}

MOAT_SCENARIO(moving_what_is_worth_it_compacts_the_heap_and_comes_to_an_end) {
    size_t before = resident_bytes();
    require_compacts(sparse_batch(), before);
}

MOAT_SCENARIO(so_it_does_in_a_private_heap) {
    size_t before = resident_bytes();
    moat_heap_use(moat_heap_create("sparse", NULL));
    require_compacts(sparse_batch(), before);
}

static void *make_sparse_batch(void *batch) {
    *(struct batch *)batch = sparse_batch();
    return NULL;
}

MOAT_SCENARIO(so_it_does_with_the_blocks_of_another_thread) {
    size_t before = resident_bytes();
    struct batch batch;
    free(filled_block(1, 1));
    run_on_thread(make_sparse_batch, &batch);
    require_compacts(batch, before);
}

MOAT_SCENARIO(nothing_in_a_dense_heap_is_worth_moving) {
    struct batch batch = allocate_batch(8 * MIB, SIZE);
    size_t count = 0;
    for (size_t index = 0; index < batch.count; index++) {
        count += moat_worth_moving(batch.blocks[index]);
    }
    REQUIRE_EQUAL(count, 0);
}

MOAT_SCENARIO(only_the_start_of_a_live_small_block_can_be_worth_moving) {
    struct batch batch = sparse_batch();
    malloc_trim(0);
    size_t index = batch.count / 2;
    while (!moat_worth_moving(batch.blocks[index])) {
        REQUIRE(++index < batch.count);
    }
    char *block = batch.blocks[index];
    REQUIRE(!moat_worth_moving(block + 1));
    REQUIRE(!moat_worth_moving(freed(block)));
    REQUIRE(!moat_worth_moving(NULL));
    REQUIRE(!moat_worth_moving(&index));
    REQUIRE(!moat_worth_moving(filled_block(MIB, 1)));
}
