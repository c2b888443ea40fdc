// The files that the option `record` asks for. No descriptor is kept, since the program may close
// or reuse it. All of these change errno, and none is a cancellation point.
#pragma once

#include "options/destination.h"

enum { RECORD_PATH_BYTES = REPORT_PATH_BYTES + 64 };

// Puts the program's name in DIR/PID.started. A failure is left for the recording to meet.
void record_file_mark(size_t option);
// Creates DIR/PID.N.moat, and puts that name in `path`. A descriptor, or -1 and errno.
int record_file_create(char path[RECORD_PATH_BYTES], size_t option);
void record_file_complain(const char *path, int error);

// A file that is written through a mapping of its end, so that a kill loses nothing.
struct mapped_file {
    uint8_t *window; // NULL at first
    size_t window_offset;
    size_t length;
    uint64_t device;
    uint64_t inode;
    char path[RECORD_PATH_BYTES];
};

enum { MAPPED_FILE_LEAST_GROWTH = 64 * KIB };

// Creates the file or lengthens it with zeros, and maps it from `*next` on, which moves with the
// mapping. 0, or an errno value, and then the old mapping stays.
int mapped_file_grow(struct mapped_file *file, size_t option, uint8_t **next);
// Cuts the file off at `next`.
void mapped_file_close(struct mapped_file *file, const uint8_t *next);

static inline uint8_t *mapped_file_end(const struct mapped_file *file) {
    return file->window + (file->length - file->window_offset);
}
