// Raw system calls throughout: this runs before libc's constructor, and before any wrapper of the
// program's is ready.
#include "options/config.h"

#include "options/show.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const size_t LONGEST_FILE = MIB;

// These two return NULL, or why the file cannot be read.

static const char *reason_for(int error) {
    return strerrordesc_np(error) ?: "unknown error";
}

static const char *apply_open_file(struct options *options, const struct config_reading *reading,
                                   int file) {
    struct stat status;
    if (syscall(SYS_newfstatat, file, "", &status, AT_EMPTY_PATH) != 0) {
        return reason_for(errno);
    }
    if (!S_ISREG(status.st_mode)) { // a pipe or a terminal might hold the program up
        bool is_null = S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
        return is_null ? NULL : "it is not a regular file";
    }
    size_t size = (size_t)status.st_size;
    if (size > LONGEST_FILE) {
        return "it is longer than 1 MiB";
    }
    char *text = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (text == MAP_FAILED) {
        return reason_for(errno);
    }
    long length = syscall(SYS_read, file, text, size);
    const char *reason = length < 0 ? reason_for(errno) : NULL;
    if (length > 0) {
        config_apply_text(options, reading, text, (size_t)length);
    }
    munmap(text, size + 1);
    return reason;
}

void config_apply_file(struct options *options, const struct config_reading *reading) {
    int saved_errno = errno;
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int file = (int)syscall(SYS_openat, AT_FDCWD, reading->path, flags);
    const char *reason = NULL;
    if (file >= 0) {
        reason = apply_open_file(options, reading, file);
        syscall(SYS_close, file);
    } else if (errno != ENOENT || reading->must_exist) {
        reason = reason_for(errno);
    }
    if (reason != NULL) {
        char buffer[OPTION_PROBLEM_BYTES];
        struct text problem = text_in(buffer, sizeof buffer);
        text_add(&problem, "cannot be read, and is left out: ");
        text_add(&problem, reason);
        config_complain(reading, 0, buffer);
    }
    errno = saved_errno;
}

void config_list(const struct config_reading *reading, const char *later, char *list,
                 size_t capacity) {
    struct options options = options_initial();
    config_apply_file(&options, reading);
    options_apply(&options, later, reading->complain, reading->context);
    struct text text = text_in(list, capacity);
    options_add_named(&text, &options);
}
