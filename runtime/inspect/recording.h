// Encodes the format of docs/recordings.md into the caller's buffer. One thread at a time. Calls no
// malloc and keeps errno. Each record's tag is stored last, so in a buffer of zeros a record is
// either whole or absent.
#pragma once

#include "inspect/census.h"
#include "inspect/numbering.h"

enum content { CONTENT_SNAPSHOT = 1, CONTENT_TRACE, CONTENT_PROFILE };

enum {
    RECORDING_STRING_BYTES = 4096, // longer strings are cut
    RECORDING_MOST_ROOM = RECORDING_STRING_BYTES + 128,
};

// The caller sets the first three, and leaves the rest as zeros.
struct recording {
    uint8_t *next;
    uint8_t *end;
    // Moves `next` and `end` so that RECORDING_MOST_ROOM bytes lie between them. All that is before
    // `next` is whole. 0 or an errno value.
    int (*make_room)(struct recording *recording);

    int error; // the first one; after it, nothing more is written
    uintptr_t last_address;
    struct numbering images;
    struct numbering stacks;
};

struct recorded_block {
    uintptr_t address;
    size_t size;
    enum reach reach;
    stack_id stack;
    size_t argument;
    uint64_t order;
    uint64_t weight;
    uintptr_t holder;
};

struct recorded_call {
    stack_id stack;
    uint64_t microseconds; // since the last call
    uintptr_t passed;
    uintptr_t result;
    size_t size;
    size_t argument;
    uint64_t weight;
};

// The file's header, and this process's record.
void recording_begin(struct recording *recording, enum content content, enum scope scope);
// Frees what the encoder has mapped. It writes nothing, and leaves the buffer alone.
void recording_release(struct recording *recording);

// NULL or empty for the default heap.
void recording_heap(struct recording *recording, const char *name);
void recording_sizes(struct recording *recording, size_t size, size_t count);
void recording_thread(struct recording *recording, size_t thread);
void recording_warning(struct recording *recording, const char *text);
void recording_end(struct recording *recording, size_t count, size_t bytes, uint64_t microseconds);

// These two first write the stack and its images, if they are new.
void recording_block(struct recording *recording, const struct recorded_block *block);
void recording_call(struct recording *recording, const struct recorded_call *call);
