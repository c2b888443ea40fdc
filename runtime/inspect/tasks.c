// System calls are made directly: libc's forms allocate, or are cancellation points.
#include "inspect/tasks.h"

#include "os/interruption.h"
#include "os/signal_mask.h"
#include "os/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define TASKS "/proc/self/task"

// The kernel's PF_IO_WORKER and PF_USER_WORKER, and where they are in the file "stat".
enum { WORKER_FLAGS = 0x10 | 0x4000, FIELDS_BEFORE_FLAGS = 6 };

enum { END = -1 };

static struct {
    int descriptor;
    long next, length;
    char bytes[2 * KIB];
} file;

int tasks_count(size_t *count) {
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, TASKS, &status, 0) != 0) {
        return errno;
    }
    *count = excess_over(status.st_nlink, 2); // "." and ".."
    return 0;
}

static int open_to_read(const char *path) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static uint64_t number_at(const char *digits) {
    uint64_t number = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++) {
        number = number * 10 + (uint64_t)(*digits - '0');
    }
    return number;
}

int tasks_each(int (*visit)(pid_t thread)) {
    static _Alignas(struct dirent64) char entries[4 * KIB];
    int directory = open_to_read(TASKS);
    if (directory < 0) {
        return errno;
    }
    int error = 0;
    for (long length = 1; length > 0 && error == 0;) {
        length = syscall(SYS_getdents64, directory, entries, sizeof entries);
        error = length < 0 ? errno : 0;
        for (long offset = 0; offset < length && error == 0;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            pid_t thread = (pid_t)number_at(entry->d_name);
            error = thread != 0 ? visit(thread) : 0;
            offset += entry->d_reclen;
        }
    }
    syscall(SYS_close, directory);
    return error;
}

static bool open_file(pid_t thread, const char *name) {
    char path[64];
    struct text text = text_in(path, sizeof path);
    text_add(&text, TASKS "/");
    text_add_number(&text, (size_t)thread);
    text_add(&text, name);
    file.descriptor = open_to_read(path);
    file.next = file.length = 0;
    return file.descriptor >= 0;
}

static int next_byte(void) {
    if (file.next >= file.length) {
        file.next = 0;
        file.length = syscall(SYS_read, file.descriptor, file.bytes, sizeof file.bytes);
    }
    return file.length > 0 ? (unsigned char)file.bytes[file.next++] : END;
}

// `label` starts with its only newline.
static void skip_past(const char *label) {
    for (size_t matched = 0; label[matched] != '\0';) {
        int byte = next_byte();
        if (byte == END) {
            return;
        }
        matched = byte == label[matched] ? matched + 1 : byte == '\n';
    }
}

static bool set_has_stop(const char *label) {
    skip_past(label);
    uint64_t set = 0;
    for (int digit = next_byte(); digit >= '0'; digit = next_byte()) {
        set = set << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return (set & SIGNAL_BIT(STOP_SIGNAL)) != 0;
}

static bool is_kernel_worker(pid_t thread) {
    if (!open_file(thread, "/stat")) {
        return false;
    }
    uint64_t flags = 0;
    int spaces = 0;
    for (int byte = next_byte(); byte != END; byte = next_byte()) {
        if (byte == ')') { // the last one ends the thread's name
            flags = 0;
            spaces = 0;
        } else if (byte == ' ') {
            spaces++;
        } else if (spaces == FIELDS_BEFORE_FLAGS + 1) {
            flags = flags * 10 + (uint64_t)(byte - '0');
        }
    }
    syscall(SYS_close, file.descriptor);
    return (flags & WORKER_FLAGS) != 0;
}

struct task_status task_status_of(pid_t thread) {
    struct task_status status = {0};
    if (!open_file(thread, "/status")) {
        return status;
    }
    skip_past("\nState:\t");
    int state = next_byte();
    status.is_runnable = state == 'R';
    status.is_asleep = state == 'S';
    status.has_stop_pending = set_has_stop("\nSigPnd:\t");
    status.blocks_stop = set_has_stop("\nSigBlk:\t");
    syscall(SYS_close, file.descriptor);
    status.is_inert = state == 'Z' || (status.blocks_stop && is_kernel_worker(thread));
    return status;
}
