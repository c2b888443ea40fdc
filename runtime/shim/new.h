// The twenty forms of operator new and delete.
#pragma once

#include "heap/state.h"

// Each row: a name in C, the symbol, and the parameters. std::align_val_t is passed as a size_t,
// and std::nothrow by address.
#define EACH_NEW(FORM)                                                                  \
    FORM(new_object, "_Znwm", size_t size)                                              \
    FORM(new_array, "_Znam", size_t size)                                               \
    FORM(new_object_nothrow, "_ZnwmRKSt9nothrow_t", size_t size, const void *nothrow)   \
    FORM(new_array_nothrow, "_ZnamRKSt9nothrow_t", size_t size, const void *nothrow)    \
    FORM(new_object_aligned, "_ZnwmSt11align_val_t", size_t size, size_t alignment)     \
    FORM(new_array_aligned, "_ZnamSt11align_val_t", size_t size, size_t alignment)      \
    FORM(new_object_aligned_nothrow, "_ZnwmSt11align_val_tRKSt9nothrow_t", size_t size, \
         size_t alignment, const void *nothrow)                                         \
    FORM(new_array_aligned_nothrow, "_ZnamSt11align_val_tRKSt9nothrow_t", size_t size,  \
         size_t alignment, const void *nothrow)

#define EACH_DELETE(FORM)                                                                     \
    FORM(delete_object, "_ZdlPv", void *pointer)                                              \
    FORM(delete_array, "_ZdaPv", void *pointer)                                               \
    FORM(delete_object_sized, "_ZdlPvm", void *pointer, size_t size)                          \
    FORM(delete_array_sized, "_ZdaPvm", void *pointer, size_t size)                           \
    FORM(delete_object_nothrow, "_ZdlPvRKSt9nothrow_t", void *pointer, const void *nothrow)   \
    FORM(delete_array_nothrow, "_ZdaPvRKSt9nothrow_t", void *pointer, const void *nothrow)    \
    FORM(delete_object_aligned, "_ZdlPvSt11align_val_t", void *pointer, size_t alignment)     \
    FORM(delete_array_aligned, "_ZdaPvSt11align_val_t", void *pointer, size_t alignment)      \
    FORM(delete_object_sized_aligned, "_ZdlPvmSt11align_val_t", void *pointer, size_t size,   \
         size_t alignment)                                                                    \
    FORM(delete_array_sized_aligned, "_ZdaPvmSt11align_val_t", void *pointer, size_t size,    \
         size_t alignment)                                                                    \
    FORM(delete_object_aligned_nothrow, "_ZdlPvSt11align_val_tRKSt9nothrow_t", void *pointer, \
         size_t alignment, const void *nothrow)                                               \
    FORM(delete_array_aligned_nothrow, "_ZdaPvSt11align_val_tRKSt9nothrow_t", void *pointer,  \
         size_t alignment, const void *nothrow)

// NAME is whichever definition the program uses, and own_NAME is Moat's.
#define DECLARE_FORM(result, name, symbol, ...)                            \
    EXPORT result name(__VA_ARGS__) __asm__(symbol) __attribute__((weak)); \
    result own_##name(__VA_ARGS__);
#define DECLARE_NEW(...) DECLARE_FORM(void *, __VA_ARGS__)
#define DECLARE_DELETE(...) DECLARE_FORM(void, __VA_ARGS__)
EACH_NEW(DECLARE_NEW)
EACH_DELETE(DECLARE_DELETE)

// Looks at which forms the program has replaced. Part of start-up.
void operators_start(void);

// operator new on Moat's heap, whatever the program has replaced.
void *new_on_moat(size_t size, size_t alignment, enum family family, const void *caller);
void *new_on_moat_nothrow(size_t size, size_t alignment, enum family family, const void *caller);
