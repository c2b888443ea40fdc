#include "inspect/snapshot.h"

#include "heap/private.h"
#include "inspect/recording.h"
#include "os/output.h"
#include "os/pages.h"
#include "os/task.h"

#include <errno.h>

enum { BUFFER_BYTES = 256 * 1024 };

extern void *__libc_stack_end; // above main's frame, and below its arguments

struct output {
    struct recording recording;
    uint8_t *buffer;
    int descriptor;
};

static int flush(struct recording *recording) {
    struct output *output = (struct output *)recording;
    size_t length = (size_t)(recording->next - output->buffer);
    recording->next = output->buffer;
    return output_write(output->descriptor, (const char *)output->buffer, length);
}

static void write_listing(struct recording *recording, const struct census *census) {
    const struct listing *listing = census->listing;
    size_t heap = 0;
    for (const struct listed_block *block = listing->blocks;
         block < listing->blocks + listing->count; block++) {
        if (block->heap != heap) {
            heap = block->heap;
            recording_heap(recording, heap != 0 ? private_heap(heap)->name : NULL);
        }
        recording_block(recording,
                        &(struct recorded_block){block->address, block->size, block->reach,
                                                 block->stack, block->argument, block->order,
                                                 block->weight, block->holder});
    }
    for (size_t size = 0; size < SMALL_LIMIT && census->scope == SCOPE_SIZES; size++) {
        if (listing->counts_by_size[size] != 0) {
            recording_sizes(recording, size, listing->counts_by_size[size]);
        }
    }
    recording_end(recording, listing->reachable_count, listing->reachable_bytes,
                  census->scan.pause_nanoseconds / 1000);
}

// Then the exit handlers' frames lie where main's were, and their gaps still hold its pointers.
static SLOW_PATH bool has_main_returned(void) {
    struct stack stack;
    stack_capture(&stack, __builtin_return_address(0));
    size_t inner = 0;
    while (inner < stack.depth && is_in_runtime(stack.frames[inner])) {
        inner++;
    }
    bool is_start_alone = inner + 1 == stack.depth && stack.depth < STACK_DEPTH && inner > 2 &&
                          stack.frames[inner].image != NULL;
    return is_start_alone && task_thread_id() == task_process_id();
}

int snapshot_write(int descriptor, enum scope scope, uintptr_t floor) {
    struct census census;
    int error =
        census_take(&census, scope, has_main_returned() ? (uintptr_t)__libc_stack_end : floor);
    uint8_t *buffer = pages_map_hidden(BUFFER_BYTES);
    if (buffer != NULL) {
        struct output output = {
            {buffer, buffer + BUFFER_BYTES, .make_room = flush}, buffer, descriptor};
        recording_begin(&output.recording, CONTENT_SNAPSHOT, scope);
        if (error == 0) {
            write_listing(&output.recording, &census);
        } else {
            recording_warning(&output.recording, scan_problem(error));
        }
        int write_error = output.recording.error ?: flush(&output.recording);
        error = error ?: write_error;
        recording_release(&output.recording);
        pages_unmap_hidden(buffer, BUFFER_BYTES);
    }
    scan_release(&census.scan);
    return buffer != NULL ? error : ENOMEM;
}
