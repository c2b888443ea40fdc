#include "inspect/leak_list.h"

#include "os/output.h"
#include "os/pages.h"
#include "report/report.h"
#include "report/workspace.h"
#include "stack/symbols.h"

#include <errno.h>
#include <string.h>

static bool comes_before(const struct listed_block *first, const struct listed_block *second) {
    return first->order != second->order ? first->order < second->order
                                         : first->address < second->address;
}

static void sift_down(struct listed_block *blocks, size_t parent, size_t count) {
    struct listed_block sinking = blocks[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && comes_before(&blocks[child], &blocks[child + 1]);
        if (!comes_before(&sinking, &blocks[child])) {
            break;
        }
        blocks[parent] = blocks[child];
    }
    blocks[parent] = sinking;
}

// qsort would allocate, perhaps from the very heap that is being looked at.
static void sort(struct listed_block *blocks, size_t count) {
    for (size_t parent = count / 2; parent-- != 0;) {
        sift_down(blocks, parent, count);
    }
    while (count > 1) {
        struct listed_block last = blocks[--count];
        blocks[count] = blocks[0];
        blocks[0] = last;
        sift_down(blocks, 0, count);
    }
}

int leak_list_take(struct census *census, size_t heap, const moat_stretch *stretch,
                   uintptr_t floor) {
    int error = census_take(census, SCOPE_LEAKS, floor);
    if (error != 0) {
        return error;
    }
    struct listing *listing = census->listing;
    size_t kept = 0;
    for (size_t index = 0; index < listing->count; index++) {
        struct listed_block leak = listing->blocks[index];
        if (leak.heap == heap &&
            (stretch == NULL || (leak.order > stretch->begin && leak.order <= stretch->end))) {
            listing->blocks[kept++] = leak;
        }
    }
    listing->count = kept;
    sort(listing->blocks, kept);
    return 0;
}

// The text is made a batch at a time in the workspace, where signals are blocked, and written
// outside it.
enum { BATCH_BYTES = 1024 * 1024, LONGEST_LEAK_BYTES = 64 * 1024 };

struct batch {
    const struct listed_block *next;
    const struct listed_block *end;
    struct text text;
};

static void add_call(struct text *text, const struct listed_block *leak) {
    const char *function = stack_function(leak->stack);
    size_t size = leak->size;
    size_t alignment = 0;
    text_add(text, ", from ");
    text_add(text, function);
    text_add(text, "(");
    if (strcmp(function, "realloc") == 0) {
        text_add_address(text, leak->argument);
        text_add(text, ", ");
    } else if (strcmp(function, "calloc") == 0) {
        text_add_number(text, leak->argument);
        text_add(text, ", ");
        size /= max_size(leak->argument, 1);
    } else {
        alignment = leak->argument;
    }
    text_add_number(text, size);
    if (alignment != 0) {
        text_add(text, ", alignment ");
        text_add_number(text, alignment);
    }
    text_add(text, ")");
}

static void add_leak(struct text *text, const struct listed_block *leak) {
    static const char reaches[][16] = {"", "direct leak", "indirect leak", "leaked cycle"};
    text_add(text, "moat: ");
    text_add(text, reaches[leak->reach]);
    text_add(text, ": ");
    text_add_number(text, leak->size);
    text_add(text, leak->size == 1 ? " byte at " : " bytes at ");
    text_add_address(text, leak->address);
    if (leak->stack != 0) {
        add_call(text, leak);
        add_text_stack(text, leak->stack);
    }
    text_add(text, leak->stack != 0 ? "\n" : ", with no stack\n");
}

static void fill_batch(void *argument) {
    struct batch *batch = argument;
    while (batch->next != batch->end && batch->text.length < BATCH_BYTES - LONGEST_LEAK_BYTES) {
        add_leak(&batch->text, batch->next++);
    }
    symbols_release();
}

int leak_list_print(const struct listing *listing, int descriptor) {
    char *buffer = pages_map_hidden(BATCH_BYTES);
    if (buffer == NULL) {
        return ENOMEM;
    }
    struct batch batch = {listing->blocks, .end = listing->blocks + listing->count};
    int error = 0;
    while (error == 0 && batch.next != batch.end) {
        batch.text = text_in(buffer, BATCH_BYTES);
        error = workspace_run(fill_batch, &batch)
                    ? output_write_patiently(descriptor, buffer, batch.text.length)
                    : ENOMEM;
    }
    pages_unmap_hidden(buffer, BATCH_BYTES);
    return error;
}
