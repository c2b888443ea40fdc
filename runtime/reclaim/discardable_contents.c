#include "reclaim/discardable_contents.h"

#include "os/pages.h"
#include "reclaim/owned.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    // The smallest page of any system, since an emulator's host may have smaller ones than it says.
    MARK_SPACING = 4096,
    LEAST_OFFER = 16 * KIB, // less is not worth a system call at each unpin
};

// Neither zero nor an address.
static const uint64_t MARK = 0xD15CA4DED15CA4DEU;

static char *first_page(const char *bytes) {
    return (char *)round_up((uintptr_t)bytes, page_size);
}

static uint64_t *place_of_mark(const struct contents *contents, size_t index) {
    return (uint64_t *)(first_page(contents->bytes) + index * MARK_SPACING);
}

struct contents *contents_create(size_t size) {
    char *bytes = owned_allocate(size);
    if (bytes == NULL) {
        return NULL;
    }
    size_t in_whole_pages =
        excess_over(round_down((uintptr_t)bytes + size, page_size), (uintptr_t)first_page(bytes));
    size_t mark_count = in_whole_pages >= LEAST_OFFER ? in_whole_pages / MARK_SPACING : 0;
    struct contents *contents = owned_allocate(sizeof *contents + mark_count * sizeof MARK);
    if (contents == NULL) {
        owned_free(bytes);
        return NULL;
    }
    *contents = (struct contents){bytes, size, .mark_count = mark_count};
    return contents;
}

// The purge also ends the offer, which the memory's next owner must not inherit.
void contents_destroy(struct contents *contents) {
    if (contents == NULL) {
        return;
    }
    if (contents->mark_count != 0) {
        pages_purge(first_page(contents->bytes), contents->mark_count * MARK_SPACING);
    }
    owned_free(contents->bytes);
    owned_free(contents);
}

// Locked memory refuses the advice, but perhaps only a part of it does. So the marks stay anyway.
void contents_offer(struct contents *contents) {
    for (size_t index = 0; index < contents->mark_count; index++) {
        contents->set_aside[index] = *place_of_mark(contents, index);
        *place_of_mark(contents, index) = MARK;
    }
    int saved_errno = errno;
    madvise(first_page(contents->bytes), contents->mark_count * MARK_SPACING, MADV_FREE);
    errno = saved_errno;
}

bool contents_take_back(struct contents *contents) {
    for (size_t index = 0; index < contents->mark_count; index++) {
        // The acquire keeps the caller's reads of the page after it.
        if (__atomic_exchange_n(place_of_mark(contents, index), contents->set_aside[index],
                                __ATOMIC_ACQUIRE) != MARK) {
            return false;
        }
        contents->set_aside[index] = 0;
    }
    return true;
}
