#include "inspect/recording.h"

#include "os/bytes.h"
#include "os/program_name.h"
#include "os/task.h"

#include <errno.h>

enum tag {
    TAG_PROCESS = 1,
    TAG_IMAGE,
    TAG_STACK,
    TAG_HEAP,
    TAG_BLOCK,
    TAG_SIZES,
    TAG_THREAD,
    TAG_CALL,
    TAG_WARNING,
    TAG_END,
};

enum {
    HEAD_BYTES = 2, // the tag, and the length of a short body
    MORE = 0x80,    // in each byte of a number but its last
    FUNCTION_BYTES = 64,
};

static const uint8_t header[] = {0x89, 'M', 'O', 'A', 'T', '\r', '\n', 1};

static uint8_t *put_number(uint8_t *to, uint64_t number) {
    for (; number >= MORE; number >>= 7) {
        *to++ = (uint8_t)(number | MORE);
    }
    *to++ = (uint8_t)number;
    return to;
}

static uint8_t *put_bytes(uint8_t *to, const void *bytes, size_t length) {
    to = put_number(to, length);
    bytes_copy(to, bytes, length);
    return to + length;
}

static uint8_t *put_string(uint8_t *to, const char *string, size_t limit) {
    size_t length = 0;
    while (string != NULL && length < limit && string[length] != '\0') {
        length++;
    }
    return length != 0 ? put_bytes(to, string, length) : put_number(to, 0);
}

// A step of exactly 2^63, which only a wild pointer makes, has no code and comes out as NULL.
static uint8_t *put_pointer(struct recording *recording, uint8_t *to, uintptr_t address) {
    uint64_t step = address - recording->last_address;
    uint64_t code = address != 0 ? ((step << 1) ^ -(step >> 63)) + 1 : 0;
    if (code != 0) {
        recording->last_address = address;
    }
    return put_number(to, code);
}

// Where the body goes, or NULL after an error.
static uint8_t *open_record(struct recording *recording) {
    if (recording->error == 0 &&
        (uintptr_t)recording->end - (uintptr_t)recording->next < RECORDING_MOST_ROOM) {
        recording->error = recording->make_room(recording);
    }
    return recording->error == 0 ? recording->next + HEAD_BYTES : NULL;
}

static void close_record(struct recording *recording, enum tag tag, uint8_t *end) {
    uint8_t *body = recording->next + HEAD_BYTES;
    size_t length = (size_t)(end - body);
    if (length >= MORE) {
        bytes_copy(body + 1, body, length);
        end++;
    }
    put_number(recording->next + 1, length);
    // Pairs with whoever reads the file while it is written, or after a kill.
    __atomic_store_n(recording->next, (uint8_t)tag, __ATOMIC_RELEASE);
    recording->next = end;
}

// Readers take missing fields as 0. The last byte of a longer number is never 0.
static void close_numbers(struct recording *recording, enum tag tag, uint8_t *end) {
    while (end > recording->next + HEAD_BYTES && end[-1] == 0) {
        end--;
    }
    close_record(recording, tag, end);
}

static void write_numbers(struct recording *recording, enum tag tag, uint64_t first,
                          uint64_t second, uint64_t third) {
    uint8_t *to = open_record(recording);
    if (to != NULL) {
        close_numbers(recording, tag, put_number(put_number(put_number(to, first), second), third));
    }
}

static void write_string(struct recording *recording, enum tag tag, const char *string) {
    uint8_t *to = open_record(recording);
    if (to != NULL) {
        close_record(recording, tag, put_string(to, string, RECORDING_STRING_BYTES));
    }
}

// Starts a record with the next id of its kind.
static uint8_t *open_numbered(struct recording *recording, struct numbering *ids, uintptr_t key) {
    uint8_t *to = open_record(recording);
    if (to == NULL) {
        return NULL;
    }
    size_t id = numbering_add(ids, key);
    if (id == 0) {
        recording->error = ENOMEM;
        return NULL;
    }
    return put_number(to, id);
}

static size_t image_number(const struct recording *recording, const struct image *image) {
    return image != NULL ? numbering_find(&recording->images, (uintptr_t)image) : 0;
}

static void write_image(struct recording *recording, const struct image *image) {
    uint8_t *to = open_numbered(recording, &recording->images, (uintptr_t)image);
    if (to != NULL) {
        to = put_number(to, image->is_runtime);
        to = put_string(to, image->path, RECORDING_STRING_BYTES);
        close_record(recording, TAG_IMAGE, put_bytes(to, image->build_id, image->build_id_bytes));
    }
}

SLOW_PATH static void write_stack(struct recording *recording, stack_id id) {
    struct stack stack;
    stack_recall(&stack, id);
    for (size_t index = 0; index < stack.depth; index++) {
        const struct image *image = stack.frames[index].image;
        if (image != NULL && image_number(recording, image) == 0) {
            write_image(recording, image);
        }
    }
    uint8_t *to = open_numbered(recording, &recording->stacks, id);
    if (to == NULL) {
        return;
    }
    to = put_number(put_string(to, stack_function(id), FUNCTION_BYTES), stack.depth);
    for (size_t index = 0; index < stack.depth; index++) {
        to = put_number(to, image_number(recording, stack.frames[index].image));
        to = put_number(to, stack.frames[index].offset);
    }
    close_record(recording, TAG_STACK, to);
}

static size_t stack_number(struct recording *recording, stack_id id) {
    if (id == 0 || recording->error != 0) {
        return 0;
    }
    size_t number = numbering_find(&recording->stacks, id);
    if (number != 0) {
        return number;
    }
    write_stack(recording, id);
    return recording->stacks.count;
}

void recording_begin(struct recording *recording, enum content content, enum scope scope) {
    if (open_record(recording) == NULL) {
        return;
    }
    bytes_copy(recording->next, header, sizeof header);
    recording->next += sizeof header;
    uint8_t *to = open_record(recording);
    if (to == NULL) {
        return;
    }
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    to = put_number(put_number(to, content), task_process_id());
    to = put_number(to, (uint64_t)syscall(SYS_getppid));
    to = put_number(to, (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec);
    to = put_string(to, program_name(), RECORDING_STRING_BYTES);
    close_record(recording, TAG_PROCESS, put_number(to, scope));
}

void recording_release(struct recording *recording) {
    numbering_release(&recording->images);
    numbering_release(&recording->stacks);
}

void recording_heap(struct recording *recording, const char *name) {
    write_string(recording, TAG_HEAP, name);
}

void recording_sizes(struct recording *recording, size_t size, size_t count) {
    write_numbers(recording, TAG_SIZES, size, count, 0);
}

void recording_thread(struct recording *recording, size_t thread) {
    write_numbers(recording, TAG_THREAD, thread, 0, 0);
}

void recording_warning(struct recording *recording, const char *text) {
    write_string(recording, TAG_WARNING, text);
}

void recording_end(struct recording *recording, size_t count, size_t bytes, uint64_t microseconds) {
    write_numbers(recording, TAG_END, count, bytes, microseconds);
}

void recording_block(struct recording *recording, const struct recorded_block *block) {
    size_t stack = stack_number(recording, block->stack);
    uint8_t *to = open_record(recording);
    if (to == NULL) {
        return;
    }
    to = put_number(put_pointer(recording, to, block->address), block->size);
    to = put_number(put_number(to, block->reach), stack);
    to = put_number(put_number(to, block->argument), block->order);
    to = put_pointer(recording, put_number(to, block->weight), block->holder);
    close_numbers(recording, TAG_BLOCK, to);
}

void recording_call(struct recording *recording, const struct recorded_call *call) {
    size_t stack = stack_number(recording, call->stack);
    uint8_t *to = open_record(recording);
    if (to == NULL) {
        return;
    }
    to = put_number(put_number(to, stack), call->microseconds);
    to = put_pointer(recording, put_pointer(recording, to, call->passed), call->result);
    to = put_number(put_number(to, call->size), call->argument);
    close_numbers(recording, TAG_CALL, put_number(to, call->weight));
}
