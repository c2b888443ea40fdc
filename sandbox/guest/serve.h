// The requests that all back ends answer in the same way.
#ifndef MOAT_GUEST_SERVE_H
#define MOAT_GUEST_SERVE_H

#include "bindings.h"

#include <moat/sandbox/modules.h>

#include <stdlib.h>
#include <string.h>

enum { MALLOC_ALIGNMENT = 16 };

static void *allocate_zeroed(size_t bytes, size_t alignment) {
    if (alignment <= MALLOC_ALIGNMENT) {
        return calloc(1, bytes);
    }
    void *block = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    return block == NULL ? NULL : memset(block, 0, bytes);
}

static uint64_t serve(uint32_t request, const uint64_t *words) {
    if (request >= MOAT_FIRST_FUNCTION) {
        return MOAT_NAMED(call_function)(request - MOAT_FIRST_FUNCTION, words);
    }
    switch (request) {
    case MOAT_ALLOCATE:
        return (uintptr_t)allocate_zeroed((size_t)words[0], (size_t)words[1]);
    case MOAT_FREE:
        free((void *)(uintptr_t)words[0]);
        return 0;
    case MOAT_FIND_TRAMPOLINE:
        return (uintptr_t)MOAT_NAMED(trampolines)[words[0]];
    case MOAT_CALL_POINTER:
        return MOAT_NAMED(call_pointer)((uint32_t)words[0], (moat_function)(uintptr_t)words[1],
                                        words + 2);
    default:
        return 0;
    }
}

#endif
