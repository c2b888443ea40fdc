#include "allocator.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

// glibc rounds 13 bytes up to 24; jemalloc and tcmalloc round them to 16.
enum { PROBE_SIZE = 13, GLIBC_USABLE_SIZE = 24 };

static const char *owner_of(void *block) {
    if (moat_room != NULL && moat_room(block) == PROBE_SIZE) {
        return "moat";
    }
    return malloc_usable_size(block) == GLIBC_USABLE_SIZE ? "glibc" : "other";
}

const char *serving_allocator(void) {
    // glibc may hand out a chunk that is too small to split, so the probe is a shrunken block.
    void *ours = realloc(malloc(1024), PROBE_SIZE);
    char *from_libc = strdup("twelve bytes");
    const char *owner = owner_of(ours);
    if (strcmp(owner, "moat") == 0) {
        owner = owner_of(from_libc);
    }
    free(ours);
    free(from_libc);
    return owner;
}
