#include "options/destination.h"

#include "options/pool.h"

#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

// From the lowest bit up: the kind, the descriptor or place, and a serial number.
enum { DETAIL_SHIFT = 8, SERIAL_SHIFT = 40 };

static size_t value_of(enum destination_kind kind, size_t detail) {
    static size_t serial;
    return kind | detail << DETAIL_SHIFT |
           __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED) << SERIAL_SHIFT;
}

static uint32_t detail_of(size_t value) {
    return (uint32_t)(value >> DETAIL_SHIFT);
}

static bool add_working_folder(struct text *path) {
    char folder[REPORT_PATH_BYTES];
    int saved_errno = errno;
    bool is_known = syscall(SYS_getcwd, folder, sizeof folder) > 0 && folder[0] == '/';
    errno = saved_errno;
    for (const char *byte = folder; is_known && *byte != '\0'; byte++) {
        text_add(path, *byte == '%' ? "%" : "");
        text_add_byte(path, *byte);
    }
    text_add(path, "/");
    return is_known;
}

static bool has_unknown_escape(const char *path) {
    for (; *path != '\0'; path++) {
        if (*path == '%') {
            path++;
            if (*path != 'p' && *path != '%') {
                return true;
            }
        }
    }
    return false;
}

const char *destination_parse_path(struct slice typed, size_t *value) {
    enum { LONGEST_PATH = 1000 }; // leaves room for the digits of a process id
    char buffer[REPORT_PATH_BYTES];
    struct text path = text_in(buffer, sizeof buffer);
    if (typed.length == 0) {
        return "the path is missing";
    }
    if (typed.bytes[0] != '/' && getauxval(AT_SECURE)) { // its caller has chosen the folder
        return "a program with privileges needs an absolute path";
    }
    if (typed.bytes[0] != '/' && !add_working_folder(&path)) {
        return "the path is relative, and the working folder is gone or its name is too long";
    }
    add_unescaped(&path, typed);
    if (path.length > LONGEST_PATH) {
        return "the absolute path is longer than 1000 bytes";
    }
    if (has_unknown_escape(buffer)) {
        return "write %p for the process id, or %% for a percent sign";
    }
    size_t place = 0;
    const char *flaw = pool_keep(&path, &place);
    *value = flaw == NULL ? value_of(REPORT_FILE, place) : *value;
    return flaw;
}

const char *destination_parse(struct slice typed, size_t *value) {
    if (take_prefix(&typed, "file:")) {
        return destination_parse_path(typed, value);
    }
    if (!take_prefix(&typed, "fd:")) {
        return "";
    }
    size_t descriptor = 0;
    if (!parse_number(typed, &descriptor) || descriptor > INT_MAX) {
        return "a descriptor is a number from 0 to 2147483647";
    }
    *value = value_of(REPORT_DESCRIPTOR, descriptor);
    return NULL;
}

enum destination_kind destination_kind(size_t value) {
    return (uint8_t)value;
}

int destination_descriptor(size_t value) {
    return (int)detail_of(value);
}

void destination_add_path(struct text *text, size_t value, size_t pid) {
    for (const char *byte = pool_at(detail_of(value)); *byte != '\0'; byte++) {
        bool is_escape = *byte == '%';
        byte += is_escape;
        if (is_escape && *byte == 'p') {
            text_add_number(text, pid);
        } else {
            text_add_byte(text, *byte);
        }
    }
}
