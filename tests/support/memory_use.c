#include "memory_use.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "require.h"

static void for_each_line(const char *path, void (*visit)(const char *line, void *context),
                          void *context) {
    int file = open(path, O_RDONLY);
    REQUIRE(file >= 0);
    char chunk[4096];
    char line[256]; // only a long path is cut short
    size_t length = 0;
    ssize_t count;
    while ((count = read(file, chunk, sizeof chunk)) > 0) {
        for (ssize_t index = 0; index < count; index++) {
            if (chunk[index] == '\n') {
                line[length] = '\0';
                visit(line, context);
                length = 0;
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[index];
            }
        }
    }
    REQUIRE(count == 0 && close(file) == 0);
}

struct field {
    const char *name;
    size_t value;
};

static void read_field(const char *line, void *context) {
    struct field *field = context;
    if (strncmp(line, field->name, strlen(field->name)) == 0) {
        field->value = strtoul(line + strlen(field->name), NULL, 10);
    }
}

static size_t field_of(const char *path, const char *name) {
    struct field field = {name, SIZE_MAX};
    for_each_line(path, read_field, &field);
    REQUIRE(field.value != SIZE_MAX);
    return field.value;
}

size_t resident_bytes(void) {
    // VmRSS in /proc/self/status is an estimate, off by more with each processor.
    return field_of("/proc/self/smaps_rollup", "Rss:") * KIB;
}

size_t mapped_bytes(void) {
    return field_of("/proc/self/status", "VmSize:") * KIB;
}

size_t locked_bytes(void) {
    return field_of("/proc/self/status", "VmLck:") * KIB;
}

size_t accountable_bytes(void) {
    return field_of("/proc/self/status", "VmData:") * KIB;
}

size_t thread_count(void) {
    return field_of("/proc/self/status", "Threads:");
}

static void count_line(const char *line, void *count) {
    (void)line;
    ++*(size_t *)count;
}

size_t mapping_count(void) {
    size_t count = 0;
    for_each_line("/proc/self/maps", count_line, &count);
    return count;
}

struct mapping_walk {
    size_t (*measure)(const struct mapping *mapping);
    struct mapping current;
    size_t visited;
    size_t sum;
};

// In smaps a mapping opens with its range and closes with its flags.
static void read_mapping_line(const char *line, void *context) {
    struct mapping_walk *walk = context;
    uintptr_t start, end, inode;
    if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %*s %*s %*s %" SCNuPTR, &start, &end, &inode) ==
        3) {
        walk->current = (struct mapping){.start = start, .end = end, .anonymous = inode == 0};
    } else if (sscanf(line, "VmFlags:%127[^\n]", walk->current.flags) == 1) {
        walk->sum += walk->measure(&walk->current);
        walk->visited++;
    }
}

size_t sum_over_mappings(size_t (*measure)(const struct mapping *mapping)) {
    struct mapping_walk walk = {.measure = measure};
    for_each_line("/proc/self/smaps", read_mapping_line, &walk);
    REQUIRE(walk.visited > 0);
    return walk.sum;
}

bool has_flag(const struct mapping *mapping, const char *flag) {
    return strstr(mapping->flags, flag) != NULL;
}
