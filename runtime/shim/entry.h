// What every exported allocation function comes down to.
#pragma once

#include "heap/block.h"
#include "heap/fast.h"
#include "inspect/calls.h"
#include "shim/thread.h"

// As with CALL.
#define CALLER __builtin_return_address(0)

// Both set errno when they fail. `alignment` is a power of two. `argument` is as in struct request.
void *allocate_slowly(size_t size, size_t alignment, enum family family, size_t argument,
                      struct call call);
void *allocate_zeroed(size_t size, size_t alignment, size_t argument, struct call call);
// From the heap of `cache`. Keeps errno.
void *allocate_from(struct cache *cache, struct request request, struct call call);
// For a call whose arguments are no good. Sets errno to `error`, and gives NULL.
void *refuse(int error, const void *passed, size_t size, size_t argument, struct call call);

// Whether the block was freed. NULL counts as freed.
bool free_slowly(void *pointer, struct claim claim, struct call call);
// The same, for any claim.
bool free_in_any_case(void *pointer, struct claim claim, struct call call);

FAST_PATH void *allocate(size_t size, enum family family, size_t argument, const char *function) {
    void *block = try_allocate(thread_cache, size, family);
    return LIKELY(block != NULL)
               ? block
               : allocate_slowly(size, MIN_ALIGNMENT, family, argument, CALL(function));
}

FAST_PATH void deallocate(void *pointer, enum family family, size_t size, const char *function) {
    if (UNLIKELY(!try_usual_free(thread_cache, pointer)) &&
        (pointer != NULL || calls_are_recorded())) {
        free_slowly(pointer, (struct claim){family, .size = size}, CALL(function));
    }
}

// Whether calls to malloc and free come straight here. If not, the program may have its own, and
// whatever glibc builds on those two must be built on the program's.
bool malloc_is_ours(void);
