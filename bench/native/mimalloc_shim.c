// conda-forge's mimalloc exports only mi_ names, so preloading it alone would measure glibc.
// Each function here compiles to one jump to its mi_ counterpart. That build also calls
// __tls_get_addr in every malloc, so it is a little slower than one made for preloading.
#include <stddef.h>

#define FORWARD(type, name, target, parameters, arguments) \
    type target parameters;                                \
    type name parameters {                                 \
        return target arguments;                           \
    }

// A nothrow tag is a trailing argument that nobody reads, so these leave it undeclared.
#define BY_SIZE(name, target) FORWARD(void *, name, target, (size_t size), (size))
#define BY_PAIR(name, target) \
    FORWARD(void *, name, target, (size_t first, size_t second), (first, second))

// mimalloc needs neither the size nor the alignment that some forms of operator delete pass.
#define RELEASE(name)        \
    void name(void *block) { \
        mi_free(block);      \
    }

void mi_free(void *block);

// clang-format off
BY_SIZE(malloc, mi_malloc)
BY_SIZE(valloc, mi_valloc)
BY_SIZE(pvalloc, mi_pvalloc)
BY_PAIR(calloc, mi_calloc)
BY_PAIR(memalign, mi_memalign)
BY_PAIR(aligned_alloc, mi_aligned_alloc)
RELEASE(free)
FORWARD(void *, realloc, mi_realloc, (void *block, size_t size), (block, size))
FORWARD(void *, reallocarray, mi_reallocarray, (void *block, size_t count, size_t size),
        (block, count, size))
FORWARD(int, posix_memalign, mi_posix_memalign, (void **block, size_t alignment, size_t size),
        (block, alignment, size))
FORWARD(size_t, malloc_usable_size, mi_usable_size, (void *block), (block))

// operator new and new[]
BY_SIZE(_Znwm, mi_new)
BY_SIZE(_Znam, mi_new)
BY_SIZE(_ZnwmRKSt9nothrow_t, mi_new_nothrow)
BY_SIZE(_ZnamRKSt9nothrow_t, mi_new_nothrow)
BY_PAIR(_ZnwmSt11align_val_t, mi_new_aligned)
BY_PAIR(_ZnamSt11align_val_t, mi_new_aligned)
BY_PAIR(_ZnwmSt11align_val_tRKSt9nothrow_t, mi_new_aligned_nothrow)
BY_PAIR(_ZnamSt11align_val_tRKSt9nothrow_t, mi_new_aligned_nothrow)

// operator delete and delete[]
RELEASE(_ZdlPv)
RELEASE(_ZdaPv)
RELEASE(_ZdlPvm)
RELEASE(_ZdaPvm)
RELEASE(_ZdlPvRKSt9nothrow_t)
RELEASE(_ZdaPvRKSt9nothrow_t)
RELEASE(_ZdlPvSt11align_val_t)
RELEASE(_ZdaPvSt11align_val_t)
RELEASE(_ZdlPvmSt11align_val_t)
RELEASE(_ZdaPvmSt11align_val_t)
RELEASE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
RELEASE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on
