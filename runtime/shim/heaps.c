// The functions of moat.h that concern heaps.
#include "moat.h"

#include "inspect/call_log.h"
#include "os/text.h"
#include "shim/entry.h"
#include "shim/process.h"

#include <errno.h>
#include <string.h>

static void *fail(int error) {
    errno = error;
    return NULL;
}

_Static_assert(HEAP_NAME_BYTES == 48, "the message below names the limit");

EXPORT moat_heap *moat_heap_create(const char *name, const char *options) {
    if (name == NULL || name[0] == '\0' || strnlen(name, HEAP_NAME_BYTES) == HEAP_NAME_BYTES) {
        print_message("moat_heap_create: a heap's name must have 1 to 47 bytes");
        return fail(EINVAL);
    }
    struct options chosen;
    if (!process_derive_options(&chosen, options != NULL ? options : "")) {
        return fail(EINVAL);
    }
    return private_create(name, &chosen) ?: fail(ENOMEM);
}

EXPORT moat_heap *moat_heap_use(moat_heap *heap) {
    moat_heap *before = thread_heap;
    if (thread_use_heap(heap) != 0) {
        print_message("moat_heap_use: that heap has been destroyed, so nothing has changed");
        errno = EINVAL;
    }
    return before;
}

EXPORT void *moat_heap_alloc(moat_heap *heap, size_t size, size_t alignment) {
    if ((heap != NULL && !private_is_live(heap)) ||
        (alignment != 0 && !is_power_of_two(alignment))) {
        return refuse(EINVAL, NULL, size, alignment, CALL("moat_heap_alloc"));
    }
    struct request request = {size, max_size(alignment, MIN_ALIGNMENT), FAMILY_MALLOC,
                              .argument = alignment};
    struct cache *cache = heap != NULL ? &heap->cache : thread_cache_to_allocate();
    return allocate_from(cache, request, CALL("moat_heap_alloc"))
               ?: fail(is_protected(heap) ? EACCES : ENOMEM);
}

EXPORT int moat_heap_destroy(moat_heap *heap) {
    return private_destroy(heap);
}

EXPORT int moat_heap_protect(moat_heap *heap, moat_access access) {
    return private_protect(heap, access);
}

EXPORT int moat_heap_conceal(moat_heap *heap) {
    return private_conceal(heap);
}

EXPORT int moat_set(moat_heap *heap, const char *options) {
    if (options == NULL) {
        return EINVAL;
    }
    int error =
        heap == NULL ? process_set_options(options) : process_set_heap_options(heap, options);
    call_log_follow_option();
    return error;
}
