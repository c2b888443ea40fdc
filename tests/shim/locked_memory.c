// A real-time program calls mlockall so that it never waits for a page.
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/support.h"

static size_t absent_pages(const char *block, size_t size) {
    size_t absent = 0;
    uintptr_t page = (uintptr_t)block & ~(page_size() - 1);
    for (; page < (uintptr_t)block + size; page += page_size()) {
        unsigned char state = 0;
        REQUIRE(mincore((void *)page, page_size(), &state) == 0);
        absent += (state & 1) == 0;
    }
    return absent;
}

// The kernel stops filling a mapping at its first guard page, and these blocks lie between many.
SCENARIO(mlockall_makes_every_block_resident__needs_root) {
    const size_t size = 500000;
    char *blocks[16];
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        blocks[index] = malloc(size);
        REQUIRE(blocks[index] != NULL);
        REQUIRE_AT_LEAST(absent_pages(blocks[index], size), 1);
    }
    if (mlockall(MCL_CURRENT) != 0) {
        REQUIRE(errno == ENOMEM || errno == EPERM);
        skip_because("needs root, or a locked-memory limit of 64 MiB");
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        REQUIRE_EQUAL(absent_pages(blocks[index], size), 0);
    }
}
