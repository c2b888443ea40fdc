// The defences against stale pointers hold for larger blocks too.
#include <stdlib.h>

#include "support/probes.h"

enum { SECRET = 'S', POISON = 0xE5, LARGE = 300000 };

static void *free_block(void *block) {
    free(block);
    return NULL;
}

// Each new thread has yet to allocate, so it may be given any other thread's place in the queue.
MOAT_SCENARIO(the_next_malloc_skips_a_large_block_while_other_threads_free) {
    for (size_t round = 0; round < 100; round++) {
        void *block = filled_block(LARGE, SECRET);
        void *neighbour = filled_block(LARGE, SECRET);
        void *other = filled_block(LARGE / 3 * 2, SECRET);
        unsigned char *stale = freed(block);
        run_on_thread(free_block, other);
        void *next = filled_block(LARGE, SECRET);
        REQUIRE(next != stale);
        free(neighbour);
        free(next);
    }
}

static size_t neighbours_in_a_thousand(size_t size) {
    size_t neighbours = 0;
    uintptr_t previous = 0;
    for (size_t count = 0; count < 1000; count++) {
        uintptr_t address = (uintptr_t)malloc(size);
        REQUIRE(address != 0);
        neighbours += address - previous < size + size / 4;
        previous = address;
    }
    return neighbours;
}

// A thread takes only a few such slots at a time: too few to shuffle among themselves.
MOAT_SCENARIO(random_order_parts_blocks_of_6_kb) {
    REQUIRE_AT_LEAST(neighbours_in_a_thousand(6000), 700);
    set_options("random=order");
    REQUIRE_AT_MOST(neighbours_in_a_thousand(6000), 400);
}

MOAT_SCENARIO(a_large_block_keeps_its_poison_when_its_pages_go_back) {
    set_options("trim=eager");
    unsigned char *stale = freed(filled_block(LARGE, SECRET));
    REQUIRE(holds_only(stale + LARGE / 2, 256, 0));
    REQUIRE(holds_only(stale, 256, POISON));
}

static bool keeps_the_tail_after_shrinking(size_t size) {
    const size_t cut = 200;
    unsigned char *block = filled_block(size, SECRET);
    REQUIRE(realloc(opaque_pointer(block), size - cut) == block);
    // The canary takes the first 16 bytes of the tail.
    unsigned char *tail = freed(block) + size - cut + 16;
    REQUIRE(holds_only(tail, cut - 16, SECRET) || holds_only(tail, cut - 16, POISON));
    return tail[0] == SECRET;
}

MOAT_SCENARIO(poison_all_covers_what_realloc_cut_off) {
    set_options("trim=off");
    REQUIRE(keeps_the_tail_after_shrinking(1000));
    REQUIRE(keeps_the_tail_after_shrinking(LARGE));
    set_options("poison=all");
    REQUIRE(!keeps_the_tail_after_shrinking(1000));
    REQUIRE(!keeps_the_tail_after_shrinking(LARGE));
}
