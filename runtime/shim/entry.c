#include "shim/entry.h"

#include "heap/private.h"
#include "os/modules.h"
#include "shim/own.h"

#include <errno.h>
#include <gnu/libc-version.h>

// What libc and the loader allocate for themselves, such as a stream's buffer or a thread's data,
// outlives any private heap. In a static program they cannot be told from the program.
static bool is_for_libc(struct call call) {
    const struct link_map *caller = module_around(call.return_address);
    return caller != NULL && caller->l_name[0] != '\0' &&
           (caller == module_around(gnu_get_libc_version()) ||
            caller == module_around((const void *)_r_debug.r_brk));
}

static void *serve(struct request request, struct call call) {
    bool is_private = UNLIKELY(thread_heap != NULL) && !is_for_libc(call);
    void *block = block_allocate(is_private ? &thread_heap->cache : thread_cache_to_allocate(),
                                 request, call);
    if (UNLIKELY(block == NULL)) {
        errno = ENOMEM;
    }
    return block;
}

void *allocate_slowly(size_t size, size_t alignment, enum family family, struct call call) {
    return serve((struct request){.size = size, .alignment = alignment, .family = family}, call);
}

void *allocate_zeroed(size_t size, size_t alignment, struct call call) {
    return serve((struct request){size, alignment, FAMILY_MALLOC, .zeroed = true}, call);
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
