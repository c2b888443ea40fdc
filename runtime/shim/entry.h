// What every exported allocation function comes down to.
#pragma once

#include "heap/block.h"
#include "heap/fast.h"
#include "shim/thread.h"

// As with CALL.
#define CALLER __builtin_return_address(0)

// Both set errno when they fail. `alignment` is a power of two.
void *allocate_slowly(size_t size, size_t alignment, enum family family, struct call call);
void *allocate_zeroed(size_t size, size_t alignment, struct call call);

void free_slowly(void *pointer, struct claim claim, struct call call);

FAST_PATH void *allocate(size_t size, enum family family, const char *function) {
    void *block = try_allocate(thread_cache, size, family);
    return LIKELY(block != NULL) ? block
                                 : allocate_slowly(size, MIN_ALIGNMENT, family, CALL(function));
}

FAST_PATH void deallocate(void *pointer, enum family family, size_t size, const char *function) {
    if (UNLIKELY(!try_usual_free(thread_cache, pointer)) && pointer != NULL) {
        free_slowly(pointer, (struct claim){family, .size = size}, CALL(function));
    }
}

// Whether calls to malloc and free come straight here. If not, the program may have its own, and
// whatever glibc builds on those two must be built on the program's.
bool malloc_is_ours(void);
