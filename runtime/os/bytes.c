#include "os/bytes.h"

#include "os/next.h"

#include <string.h>

void *(*bytes_fill)(void *to, int byte, size_t count) = memset;
void *(*bytes_copy)(void *to, const void *from, size_t count) = memmove;

// Defined only where the guard is linked in, which is not in the static library.
extern const bool guard_is_linked __attribute__((weak, visibility("hidden")));

void bytes_start(void) {
    if (&guard_is_linked != NULL) {
        bytes_fill = libc_function("memset");
        bytes_copy = libc_function("memmove");
    }
}
