// AArch64's memory tagging. Each 16 bytes have a tag of 4 bits, and so has the top byte of a
// pointer. An access faults unless the two agree. Elsewhere, tags are never on.
#pragma once

#include "os/base.h"

enum { TAG_SHIFT = 56, TAGGED_BYTES = 16 };

#if defined(__aarch64__)
INTERNAL uintptr_t tag_mask; // 0 until tags are on
#else
static const uintptr_t tag_mask = 0;
#endif

FAST_PATH bool tags_are_on(void) {
    return tag_mask != 0;
}

FAST_PATH void *untagged(const void *pointer) {
    return (void *)((uintptr_t)pointer & ~tag_mask);
}

FAST_PATH unsigned tag_of(const void *pointer) {
    return (unsigned)(((uintptr_t)pointer & tag_mask) >> TAG_SHIFT);
}

// Before there are threads. False if the processor or the kernel lacks them.
bool tags_start(void);
// For mmap, so that the memory can have tags.
int tags_protection(void);

// Lets this thread touch any memory through any pointer, or ends that.
void tags_overlook(bool overlooks);

// The rest are for when tags are on.

// `pointer` with the tag of its memory, which must be readable.
void *tags_load(const void *pointer);
// `pointer` with a random tag that has no bit in `excluded`.
void *tags_choose(const void *pointer, unsigned excluded);
// Gives memory the tag of its pointer. Both are multiples of TAGGED_BYTES.
void tags_store(void *pointer, size_t bytes);
