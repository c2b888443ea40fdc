#include "shim/opt_out.h"

#include "os/bytes.h"
#include "shim/own.h"

void *allocate_from_next(struct request request) {
    if (request.alignment <= MIN_ALIGNMENT) {
        return request.zeroed ? NEXT(calloc)(1, request.size) : NEXT(malloc)(request.size);
    }
    void *block = NEXT(memalign)(request.alignment, request.size);
    return block != NULL && request.zeroed ? bytes_fill(block, 0, request.size) : block;
}

// The next malloc may be a wrapper that is built on these, so they must not lead back to it.
EXPORT_UNLESS_OPTED_OUT(own_malloc, __libc_malloc, void *, (size_t size), (size));
EXPORT_UNLESS_OPTED_OUT(own_free, __libc_free, void, (void *pointer), (pointer));
EXPORT_UNLESS_OPTED_OUT(own_calloc, __libc_calloc, void *, (size_t count, size_t size),
                        (count, size));
EXPORT_UNLESS_OPTED_OUT(own_realloc, __libc_realloc, void *, (void *pointer, size_t size),
                        (pointer, size));
EXPORT_UNLESS_OPTED_OUT(own_memalign, __libc_memalign, void *, (size_t alignment, size_t size),
                        (alignment, size));
EXPORT_UNLESS_OPTED_OUT(own_valloc, __libc_valloc, void *, (size_t size), (size));
EXPORT_UNLESS_OPTED_OUT(own_pvalloc, __libc_pvalloc, void *, (size_t size), (size));
