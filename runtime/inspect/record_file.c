#include "inspect/record_file.h"

#include "os/aside.h"
#include "os/output.h"
#include "os/pages.h"
#include "os/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

// What is mapped is resident, and a process that is killed leaves this much padding at most.
enum { MOST_GROWTH = MIB, SHOWN_PATH_BYTES = 200 };

static int open_path(const char *path, int flags) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
}

static struct text start_name(char path[RECORD_PATH_BYTES], size_t option) {
    size_t pid = task_process_id();
    struct text name = text_in(path, RECORD_PATH_BYTES);
    destination_add_path(&name, option, pid);
    text_add(&name, "/");
    text_add_number(&name, pid);
    text_add(&name, ".");
    return name;
}

void record_file_mark(size_t option) {
    char path[RECORD_PATH_BYTES];
    struct text name = start_name(path, option);
    text_add(&name, "started");
    int descriptor = name.length + 1 < RECORD_PATH_BYTES ? open_path(path, O_CREAT | O_TRUNC) : -1;
    if (descriptor >= 0) {
        // At the start, libc has not yet set its own name for the program.
        const char *program = basename((const char *)getauxval(AT_EXECFN) ?: "");
        output_write(descriptor, program, strnlen(program, NAME_MAX));
        syscall(SYS_close, descriptor);
    }
}

int record_file_create(char path[RECORD_PATH_BYTES], size_t option) {
    for (size_t serial = 1;; serial++) {
        struct text name = start_name(path, option);
        text_add_number(&name, serial);
        text_add(&name, ".moat");
        if (name.length + 1 == RECORD_PATH_BYTES) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open_path(path, O_CREAT | O_EXCL);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
}

void record_file_complain(const char *path, int error) {
    char buffer[SHOWN_PATH_BYTES + 120];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "cannot record into ");
    text_add_name(&message, path, SHOWN_PATH_BYTES);
    text_add(&message, ": ");
    text_add(&message, strerrordesc_np(error) ?: "unknown error");
    print_message(buffer);
}

// Passes the descriptor on, unless the name has been given to another file.
static int identified(struct mapped_file *file, int descriptor) {
    struct stat status = {0};
    if (descriptor < 0) {
        return -1;
    }
    syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH);
    if (file->window == NULL) {
        file->device = status.st_dev;
        file->inode = status.st_ino;
    }
    if (file->device == status.st_dev && file->inode == status.st_ino &&
        (size_t)status.st_size >= file->length) {
        return descriptor;
    }
    syscall(SYS_close, descriptor);
    errno = ESTALE;
    return -1;
}

// Writing claims the space now, where a store into a hole would raise SIGBUS on a full disk.
static int append_zeros(int descriptor, size_t offset, size_t bytes) {
    uint8_t *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED) {
        return errno;
    }
    int error = syscall(SYS_lseek, descriptor, offset, SEEK_SET) < 0 ? errno : 0;
    error = error != 0 ? error : output_write(descriptor, (const char *)zeros, bytes);
    munmap(zeros, bytes);
    return error;
}

static size_t offset_of(const struct mapped_file *file, const uint8_t *next) {
    return file->window != NULL ? file->window_offset + (size_t)(next - file->window) : 0;
}

static void unmap(struct mapped_file *file) {
    if (file->window != NULL) {
        pages_unmap(file->window, file->length - file->window_offset);
    }
}

static int move_window(struct mapped_file *file, int descriptor, size_t length, uint8_t **next) {
    size_t offset = offset_of(file, *next);
    size_t start = round_down(offset, page_size);
    uint8_t *window =
        mmap(NULL, length - start, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)start);
    if (window == MAP_FAILED) {
        return errno;
    }
    madvise(window, length - start, MADV_DONTFORK);
    unmap(file);
    file->window = window;
    file->window_offset = start;
    file->length = length;
    *next = window + (offset - start);
    return 0;
}

struct growth {
    struct mapped_file *file;
    size_t option;
    uint8_t **next;
};

static int grow(void *argument) {
    struct mapped_file *file = ((struct growth *)argument)->file;
    size_t option = ((struct growth *)argument)->option;
    uint8_t **next = ((struct growth *)argument)->next;
    int descriptor = identified(file, file->window == NULL ? record_file_create(file->path, option)
                                                           : open_path(file->path, 0));
    if (descriptor < 0) {
        return errno;
    }
    size_t growth = clamp_size(file->length, MAPPED_FILE_LEAST_GROWTH, MOST_GROWTH);
    int error = append_zeros(descriptor, file->length, growth);
    if (error == 0) {
        error = move_window(file, descriptor, file->length + growth, next);
    }
    if (error != 0 && file->window == NULL) {
        syscall(SYS_unlinkat, AT_FDCWD, file->path, 0); // zeros are not a recording
    }
    syscall(SYS_close, descriptor);
    return error;
}

int mapped_file_grow(struct mapped_file *file, size_t option, uint8_t **next) {
    return run_aside(grow, &(struct growth){file, option, next});
}

struct ending {
    struct mapped_file *file;
    size_t length;
};

static int cut(void *argument) {
    const struct ending *ending = argument;
    int descriptor = identified(ending->file, open_path(ending->file->path, 0));
    if (descriptor >= 0) {
        syscall(SYS_ftruncate, descriptor, ending->length);
        syscall(SYS_close, descriptor);
    }
    return 0;
}

void mapped_file_close(struct mapped_file *file, const uint8_t *next) {
    if (file->window != NULL) {
        run_aside(cut, &(struct ending){file, offset_of(file, next)});
    }
    unmap(file);
    *file = (struct mapped_file){0};
}
