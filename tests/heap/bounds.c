// The guard's own table never allows more than the room, whatever has happened to a block.
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"
#include "support/violations.h"

// memchr looks at the bounds first, and writes nothing. The blocks hold no 1.
static void require_room(const char *pointer, size_t room) {
    REQUIRE(memchr(pointer, 1, room) == NULL);
    REQUIRE_NO_VIOLATION();
    REQUIRE(memchr(pointer, 1, room + 1) == NULL);
    REQUIRE_EQUAL(take_violations().count, 1);
}

static void require_exact(const char *block, size_t size, uint64_t *random) {
    require_room(block + size, 0);
    for (size_t reach = 64; reach < 256 * KIB; reach *= 8) {
        size_t room = next_random(random) % (size < reach ? size + 1 : reach);
        require_room(block + size - room, room);
    }
}

MOAT_SCENARIO(through_growing_shrinking_and_freeing) {
    watch_violations();
    set_options("zero=alloc");
    uint64_t random = 1;
    char *blocks[32] = {0};
    size_t sizes[COUNT_OF(blocks)] = {0};
    for (size_t step = 0; step < 6000; step++) {
        size_t index = next_random(&random) % COUNT_OF(blocks);
        size_t size = 1 + next_random(&random) % ((size_t)2 << next_random(&random) % 22);
        size = step % 3 == 0 ? sizes[index] / 2 + size % (sizes[index] + 1) + 1 : size;
        size = step % 1000 == 999 ? 40 * MIB : size % (8 * MIB) + 1;
        char *old = opaque_pointer(blocks[index]);
        size_t old_size = sizes[index];
        blocks[index] = realloc(blocks[index], size);
        sizes[index] = size;
        require_exact(blocks[index], size, &random);
        if (old != NULL && moat_room(old + old_size - 1) == 0) {
            require_room(old + old_size - 1, 0);
        }
        size_t other = next_random(&random) % COUNT_OF(blocks); // the table may have moved
        if (blocks[other] != NULL) {
            require_exact(blocks[other], sizes[other], &random);
        }
    }
}

MOAT_SCENARIO(in_every_slot_of_every_class) {
    watch_violations();
    for (size_t size = 1; size < 130 * KIB; size += size / 16 + 1) {
        size_t count = 140 * KIB / (size + 16) + 8;
        for (size_t index = 0; index < count; index++) {
            char *block = calloc(size, 1);
            require_room(block, size);
            require_room(block + size - 1, 1);
        }
    }
}
