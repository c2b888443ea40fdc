#include "fault/memory.h"

#include "os/pages.h"
#include "os/tags.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Longer lines are cut, which loses only the end of a path.
enum { LINE_BYTES = 256, READ_BYTES = 2048, FIELDS_BEFORE_NAME = 5 };

size_t memory_read(void *to, uintptr_t from, size_t count) {
    size_t done = 0;
    tags_overlook(true);
    for (; done < count; done++) {
        const volatile char *byte = (const volatile char *)(from + done);
        if ((done == 0 || (from + done) % page_size == 0) && !page_is_readable((void *)byte)) {
            break;
        }
        ((char *)to)[done] = *byte;
    }
    tags_overlook(false);
    return done;
}

struct lines {
    int descriptor;
    long position;
    long length;
    char bytes[READ_BYTES];
};

static bool next_line(struct lines *lines, char line[LINE_BYTES]) {
    for (size_t length = 0;;) {
        if (lines->position >= lines->length) {
            lines->position = 0;
            lines->length = syscall(SYS_read, lines->descriptor, lines->bytes, sizeof lines->bytes);
            if (lines->length <= 0) {
                return false;
            }
        }
        char byte = lines->bytes[lines->position++];
        if (byte == '\n') {
            line[length] = '\0';
            return true;
        }
        line[length] = byte;
        length += length + 1 < LINE_BYTES;
    }
}

// Moves past `word`, if that comes next.
static bool take(const char **text, const char *word) {
    const char *rest = *text;
    for (; *word != '\0'; word++, rest++) {
        if (*rest != *word) {
            return false;
        }
    }
    *text = rest;
    return true;
}

static uintptr_t take_number(const char **text) {
    uintptr_t number = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text) {
        number = number * 16 + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    }
    return number;
}

static bool take_permission(const char **text, const char *letter) {
    return !take(text, "-") && take(text, letter);
}

static const char *next_field(const char *text) {
    while (*text != '\0' && *text != ' ') {
        text++;
    }
    while (*text == ' ') {
        text++;
    }
    return text;
}

// "START-END rwxp OFFSET DEVICE INODE NAME"
static bool parse_region(const char *line, struct region *region) {
    const char *name = line;
    *region = (struct region){.start = take_number(&line)};
    if (!take(&line, "-")) {
        return false;
    }
    region->end = take_number(&line);
    line = next_field(line);
    region->is_readable = take_permission(&line, "r");
    region->is_writable = take_permission(&line, "w");
    region->is_executable = take_permission(&line, "x");
    region->is_shared = take(&line, "s");
    for (size_t field = 0; field < FIELDS_BEFORE_NAME; field++) {
        name = next_field(name);
    }
    region->is_first_stack = take(&name, "[stack]");
    region->is_file = *name == '/' && !take(&name, "/dev/zero"); // shared anonymous memory
    region->is_device =
        (take(&name, "/dev/") && !take(&name, "shm/") && !take(&name, "hugepages/")) ||
        take(&name, "/sys/") || take(&name, "[v");
    return true;
}

static bool says_concealed(const char *line) {
    if (!take(&line, "VmFlags:")) {
        return false;
    }
    for (; *line != '\0'; line = next_field(line)) {
        if (take(&line, "dd")) {
            return true;
        }
    }
    return false;
}

bool memory_find_region_in(int descriptor, uintptr_t address, struct region *region) {
    struct lines lines = {.descriptor = descriptor};
    char line[LINE_BYTES];
    bool is_found = false;
    while (next_line(&lines, line)) {
        struct region next;
        if (!parse_region(line, &next)) {
            if (is_found && says_concealed(line)) {
                region->is_concealed = true;
            }
        } else if (is_found || next.start > address) {
            break;
        } else if (address < next.end) {
            *region = next;
            is_found = true;
        }
    }
    return is_found;
}

bool memory_visit_regions(int descriptor, void (*visit)(const struct region *, void *),
                          void *context) {
    struct lines lines = {.descriptor = descriptor};
    char line[LINE_BYTES];
    while (next_line(&lines, line)) {
        struct region region;
        if (parse_region(line, &region)) {
            visit(&region, context);
        }
    }
    return lines.length == 0;
}

bool memory_find_region(uintptr_t address, bool asks_concealment, struct region *region) {
    // The process's own files are empty once its first thread has ended.
    const char *path = asks_concealment ? "/proc/thread-self/smaps" : "/proc/thread-self/maps";
    int descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    bool is_found = memory_find_region_in(descriptor, address, region);
    syscall(SYS_close, descriptor);
    return is_found;
}
