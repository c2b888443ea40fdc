// 1.4 million calls of malloc, calloc and realloc in turn. Every other block is freed a moment
// later, and the rest only at the end, so the heap grows and is full of holes.
#include "stress.h"

enum { CALLS = 1400000, KINDS = 3 };

static Block *blocks[CALLS];

// realloc takes the block that was made last, and leaves its place empty.
static Block *make(size_t call, Random *random) {
    size_t size = random_small_size(random);
    if (call % KINDS == 0) {
        return block_fill(malloc(size), size, random);
    }
    if (call % KINDS == 1) {
        return block_create_zeroed(size);
    }
    Block *old = blocks[call - 1];
    blocks[call - 1] = NULL;
    return block_resize(old, size);
}

int main(void) {
    Random random = {1};
    uint64_t checksum = 0;
    for (size_t call = 0; call < CALLS; call++) {
        blocks[call] = make(call, &random);
        if (call % 2 == 1) {
            checksum += block_consume(blocks[call - 1]);
            blocks[call - 1] = NULL;
        }
    }
    print_checksum(checksum + consume_all(blocks, CALLS));
    return 0;
}
