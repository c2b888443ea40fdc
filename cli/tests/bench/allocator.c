// An allocator that passes each call to glibc's. With HIDDEN it exports only names of its own.
#include <stddef.h>

#ifdef HIDDEN
#define NAME(function) own_##function
#else
#define NAME(function) function
#endif

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void glibc_free(void *block) __asm__("__libc_free");

void *NAME(malloc)(size_t size) {
    return glibc_malloc(size);
}

void *NAME(calloc)(size_t count, size_t size) {
    return glibc_calloc(count, size);
}

void *NAME(realloc)(void *block, size_t size) {
    return glibc_realloc(block, size);
}

void NAME(free)(void *block) {
    glibc_free(block);
}
