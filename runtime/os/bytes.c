#include "os/bytes.h"

#include "os/linkage.h"
#include "os/next.h"

#include <string.h>

void *(*bytes_fill)(void *to, int byte, size_t count) = memset;
void *(*bytes_copy)(void *to, const void *from, size_t count) = memmove;

void bytes_start(void) {
    if (is_shared_library()) {
        bytes_fill = libc_function("memset");
        bytes_copy = libc_function("memmove");
    }
}
