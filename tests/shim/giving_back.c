// A program that frees everything and then sleeps shrinks, with no further call.
#include <stdlib.h>

#include "support/support.h"

static const size_t PEAK = 128 * MIB;

static void require_shrinks(size_t block_size, void (*release)(struct batch batch)) {
    size_t before = resident_bytes();
    struct batch batch = allocate_batch(PEAK, block_size);
    REQUIRE_AT_LEAST(resident_bytes(), PEAK - block_size);
    release(batch);
    REQUIRE_AT_MOST(resident_bytes(), before + PEAK / 8);
}

MOAT_SCENARIO(small_blocks_go_back) {
    require_shrinks(100, free_batch);
}

MOAT_SCENARIO(medium_blocks_go_back) {
    require_shrinks(10000, free_batch);
}

SCENARIO(large_blocks_go_back) {
    require_shrinks(MIB, free_batch);
}

// No slab is empty until nearly all the frees are done.
static void free_in_random_order(struct batch batch) {
    uint64_t random = 1;
    for (size_t index = batch.count - 1; index > 0; index--) {
        size_t other = next_random(&random) % (index + 1);
        void *block = batch.blocks[other];
        batch.blocks[other] = batch.blocks[index];
        batch.blocks[index] = block;
    }
    free_batch(batch);
}

MOAT_SCENARIO(blocks_freed_in_random_order_go_back) {
    require_shrinks(500, free_in_random_order);
}

static void *free_batch_at(void *batch) {
    free_batch(*(struct batch *)batch);
    return NULL;
}

static void free_on_another_thread(struct batch batch) {
    run_on_thread(free_batch_at, &batch);
}

MOAT_SCENARIO(blocks_freed_by_another_thread_go_back_while_their_maker_sleeps) {
    require_shrinks(500, free_on_another_thread);
}

static void free_all_but_the_last(struct batch batch) {
    thin_out_batch(batch, batch.count);
}

MOAT_SCENARIO(one_live_block_at_the_top_does_not_pin_the_heap) {
    require_shrinks(500, free_all_but_the_last);
}
