// One thread replaces random blocks in a steady heap. Between spells of that it builds a batch of
// blocks and frees them all, as a program does with a request or a parse tree.
#include "stress.h"

enum { LIVE_BLOCKS = 20000, PHASES = 10, REPLACEMENTS = 150000, BATCH_BLOCKS = 50000 };

static Block *live[LIVE_BLOCKS];
static Block *batch[BATCH_BLOCKS];

static uint64_t replace_at_random(Random *random) {
    uint64_t checksum = 0;
    for (int step = 0; step < REPLACEMENTS; step++) {
        Block **place = &live[random_below(random, LIVE_BLOCKS)];
        checksum += block_consume(*place);
        *place = block_create(random);
    }
    return checksum;
}

int main(void) {
    Random random = {1};
    uint64_t checksum = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        checksum += replace_at_random(&random);
        for (int index = 0; index < BATCH_BLOCKS; index++) {
            batch[index] = block_create(&random);
        }
        checksum += consume_all(batch, BATCH_BLOCKS);
    }
    print_checksum(checksum + consume_all(live, LIVE_BLOCKS));
    return 0;
}
