// The bytes of a discardable block, and how they are offered to the kernel.
//
// After MADV_FREE the kernel may replace any page with zeros, until that page is next written, and
// does not say so. So the first word of each page is set aside and a mark put there. One atomic
// exchange then both looks for the mark and writes the page: it comes either before the kernel's
// choice, and keeps the page, or after it, and finds zero.
//
// Only whole pages inside the block are offered, so never its canary or a neighbour.
#pragma once

#include "os/base.h"

struct contents {
    char *bytes;
    size_t size;
    struct contents *next; // among those that are being dropped
    size_t mark_count;     // 0 if it is too small to offer
    uint64_t set_aside[];  // a scan must still find a pointer that was among these
};

// None of these may be called under a lock.

// NULL if memory is short.
struct contents *contents_create(size_t size);
// Offered or not. Takes NULL too. Keeps errno.
void contents_destroy(struct contents *contents);

void contents_offer(struct contents *contents);
// False if the kernel has taken any part. Then they can only be destroyed.
bool contents_take_back(struct contents *contents);
