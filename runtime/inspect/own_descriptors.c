#include "inspect/own_descriptors.h"

#include "options/slice.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNSHARE = 2 }; // CLOSE_RANGE_UNSHARE, which older headers lack

const char *read_start_of(const char *path, char *buffer, size_t capacity) {
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = file >= 0 ? syscall(SYS_read, file, buffer, capacity - 1) : 0;
    if (file >= 0) {
        syscall(SYS_close, file);
    }
    buffer[length > 0 ? length : 0] = '\0';
    return buffer;
}

// For Linux before 5.9.
static bool close_one_by_one(void) {
    static const char label[] = "\nFDSize:";
    char buffer[1024];
    const char *line =
        strstr(read_start_of("/proc/thread-self/status", buffer, sizeof buffer), label);
    size_t count = 0;
    if (line == NULL ||
        !parse_number(trimmed(line + sizeof label - 1, strchrnul(line + 1, '\n')), &count)) {
        return false;
    }
    while (count != 0) {
        syscall(SYS_close, --count);
    }
    return true;
}

bool own_descriptors_take(void) {
    return syscall(SYS_close_range, 0, ~0U, UNSHARE) == 0 ||
           (syscall(SYS_unshare, CLONE_FILES) == 0 && close_one_by_one());
}
