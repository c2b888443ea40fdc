#include "probes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void set_options(const char *options) {
    REQUIRE_EQUAL(moat_set(NULL, options), 0);
}

unsigned char *filled_block(size_t size, unsigned char byte) {
    unsigned char *block = opaque_pointer(malloc(size));
    REQUIRE(block != NULL);
    return memset(block, byte, size);
}

unsigned char *freed(void *block) {
    unsigned char *stale = opaque_pointer(block);
    free(block);
    return stale;
}

void warm_up(size_t size) {
    for (size_t count = 0; count < 50; count++) {
        free(opaque_pointer(malloc(size)));
    }
}

bool is_readable(const void *address) {
    static int ends[2] = {-1, -1};
    REQUIRE(ends[0] >= 0 || pipe(ends) == 0);
    char byte = 0;
    return syscall(SYS_write, ends[1], address, 1) == 1 && read(ends[0], &byte, 1) == 1;
}

size_t readable_pages_from(const void *address, size_t limit) {
    size_t pages = 0;
    while (pages < limit && is_readable((const char *)address + pages * page_size())) {
        pages++;
    }
    return pages;
}
