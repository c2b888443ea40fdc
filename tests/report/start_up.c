// A process that only starts, allocates and exits touches neither the library's unwind tables nor
// its code on demand. See runtime/layout.ld. Nothing before the look may call the guard.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/support.h"

enum segment { SYMBOLS, COMMON_CODE, UNWIND_TABLES, CODE_ON_DEMAND, SEGMENT_COUNT };

static char mappings[256 * 1024];

static void read_mappings(void) {
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/smaps", O_RDONLY);
    size_t length = 0;
    for (long count = 1; count != 0; length += (size_t)count) {
        count = syscall(SYS_read, file, mappings + length, sizeof mappings - 1 - length);
        REQUIRE(count >= 0);
    }
}

// Where segments are aligned to more than a page, inaccessible gaps lie between them.
static const char *next_segment(const char *at) {
    for (;; at++) {
        REQUIRE((at = strstr(at, "/libmoat.so.")) != NULL);
        const char *line = memrchr(mappings, '\n', (size_t)(at - mappings));
        if (strchr(line, ' ')[1] == 'r') {
            return at;
        }
    }
}

// Streams are flushed after the last exit handler.
static ssize_t look(void *cookie, const char *bytes, size_t count) {
    (void)cookie, (void)bytes, (void)count;
    read_mappings();
    size_t resident[SEGMENT_COUNT];
    const char *at = mappings;
    for (enum segment segment = 0; segment < SEGMENT_COUNT; segment++) {
        REQUIRE((at = strstr(next_segment(at), "Rss:")) != NULL);
        resident[segment] = strtoul(at + strlen("Rss:"), NULL, 10) * KIB;
    }
    REQUIRE_EQUAL(resident[UNWIND_TABLES] + resident[CODE_ON_DEMAND], 0);
    // The budget is 400 KiB, of which data and libc's pages take the rest.
    REQUIRE_BETWEEN(resident[SYMBOLS] + resident[COMMON_CODE], 1, 256 * KIB);
    _exit(0);
}

int main(void) {
    free(opaque_pointer(malloc(100)));
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = look});
    REQUIRE(stream != NULL && fputc('.', stream) == '.');
    return 1;
}
