#include "shim/entry.h"

#include "os/modules.h"
#include "shim/own.h"

#include <errno.h>

static void *serve(struct request request) {
    void *block = block_allocate(thread_cache_to_allocate(), request);
    if (UNLIKELY(block == NULL)) {
        errno = ENOMEM;
    }
    return block;
}

void *allocate_slowly(size_t size, size_t alignment, enum family family) {
    return serve((struct request){.size = size, .alignment = alignment, .family = family});
}

void *allocate_zeroed(size_t size, size_t alignment) {
    return serve((struct request){size, alignment, FAMILY_MALLOC, .zeroed = true});
}

void free_slowly(void *pointer, struct claim claim, struct call call) {
    block_free(thread_cache_to_free(), pointer, claim, call);
}

bool malloc_is_ours(void) {
    static enum { UNKNOWN, OURS, OTHER } answer; // settled at start-up, before there are threads
    if (answer == UNKNOWN) {
        bool ours =
            symbol_reaches("malloc", malloc, own_malloc) && symbol_reaches("free", free, own_free);
        answer = ours ? OURS : OTHER;
    }
    return answer == OURS;
}
