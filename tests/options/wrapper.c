// A malloc of the kind that tracing libraries have, built on glibc's inner names.
#include <stddef.h>

void *__libc_malloc(size_t size);
void __libc_free(void *pointer);

size_t wrapper_calls;

void *malloc(size_t size) {
    wrapper_calls++;
    return __libc_malloc(size);
}

void free(void *pointer) {
    __libc_free(pointer);
}
