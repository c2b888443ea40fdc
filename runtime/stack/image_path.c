// The loader has no name for the program, and a relative one for some libraries. The kernel knows
// both, even after a change of directory. Raw system calls, which are not cancellation points.
#include "stack/image.h"

#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

struct input {
    long descriptor;
    long next, end;
    char bytes[256]; // small, as the thread's stack may be
};

// '\0' at the end.
static char next_byte(struct input *input) {
    if (input->next >= input->end) {
        input->next = 0;
        input->end = syscall(SYS_read, input->descriptor, input->bytes, sizeof input->bytes);
    }
    return (char)(input->next < input->end ? input->bytes[input->next++] : '\0');
}

static uintptr_t next_address(struct input *input) {
    uintptr_t address = 0;
    for (char digit; (digit = next_byte(input)) >= '0';) {
        address = address * 16 + (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return address;
}

// A line is "start-end", fields without a slash, and the path if there is one.
static void add_mapped_path(struct text *path, uintptr_t address) {
    struct input input = {
        .descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    if (input.descriptor < 0) {
        return;
    }
    for (uintptr_t end = 0; end <= address;) {
        uintptr_t start = next_address(&input);
        end = next_address(&input);
        char byte[2] = "";
        while ((byte[0] = next_byte(&input)) != '\n' && byte[0] != '\0') {
            if (address - start < end - start && (byte[0] == '/' || path->length != 0)) {
                text_add(path, byte);
            }
        }
        if (byte[0] == '\0') {
            break;
        }
    }
    syscall(SYS_close, input.descriptor);
}

static void drop_suffix(struct text *path, const char *suffix) {
    size_t start = excess_over(path->length, strlen(suffix));
    if (strcmp(path->bytes + start, suffix) == 0) {
        path->bytes[path->length = start] = '\0';
    }
}

// The kernel writes a newline as \012 and leaves a backslash alone, so the name may be right as it
// is.
static void restore_newlines(struct text *path) {
    static const char escape[] = "\\012";
    if (strstr(path->bytes, escape) == NULL) {
        return;
    }
    long descriptor = syscall(SYS_openat, AT_FDCWD, path->bytes, O_PATH | O_CLOEXEC);
    if (descriptor >= 0) {
        syscall(SYS_close, descriptor);
        return;
    }
    path->length = 0;
    for (const char *next = path->bytes; *next != '\0';) {
        bool is_newline = strncmp(next, escape, strlen(escape)) == 0;
        path->bytes[path->length++] = (char)(is_newline ? '\n' : *next);
        next += is_newline ? strlen(escape) : 1;
    }
    path->bytes[path->length] = '\0';
}

// For a library that has been closed, and where there is no /proc.
static void add_guessed_path(struct text *path, const char *name) {
    if (name[0] == '\0' && getauxval(AT_EXECFN) != 0) {
        name = (const char *)getauxval(AT_EXECFN);
    }
    if (name[0] != '/' && syscall(SYS_getcwd, path->bytes, path->capacity) > 0) {
        path->length = strlen(path->bytes);
        text_add(path, "/");
    }
    text_add(path, strncmp(name, "./", 2) == 0 ? name + 2 : name);
}

static const char *find_path(const struct loaded_image *loaded) {
    if (loaded->name[0] == '/' || loaded->start == getauxval(AT_SYSINFO_EHDR)) {
        return loaded->name;
    }
    record_id id = record_create(PATH_MAX, RECORD_MEMORY);
    if (id == 0) {
        return loaded->name;
    }
    struct text path = text_in(record_at(id), PATH_MAX);
    if (image_around(loaded->start) == loaded) {
        add_mapped_path(&path, loaded->start);
        drop_suffix(&path, " (deleted)");
        restore_newlines(&path);
    }
    if (path.length == 0) {
        add_guessed_path(&path, loaded->name);
    }
    return path.bytes;
}

const struct image *image_with_path(struct loaded_image *loaded) {
    // Pairs with the exchange below. Once set, the path never changes.
    const char *path = __atomic_load_n(&loaded->image.path, __ATOMIC_ACQUIRE);
    if (path == NULL) {
        int saved_errno = errno;
        __atomic_compare_exchange_n(&loaded->image.path, &path, find_path(loaded), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
        errno = saved_errno;
    }
    return &loaded->image;
}
