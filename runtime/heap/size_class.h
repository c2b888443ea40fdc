// Slot sizes. A slot is always larger than its block, by a byte at least.
//
// Sizes step by 16 up to 256, and then by an eighth of the power of two below. One more class sits
// just above each power of two, so that the sizes that programs love waste little.
#pragma once

#include "os/base.h"

enum {
    UNIT_SHIFT = 16,
    UNIT = 1 << UNIT_SHIFT, // the heap's address space is handed out in units
    MIN_ALIGNMENT = 16,
    SMALL_LIMIT = 130 * 1024, // the largest slot; requests below it are small
    MOST_SLAB_UNITS = 16,
    CLASS_COUNT = 99, // class 0 is "none"
};

struct size_class {
    uint64_t reciprocal; // 2^64 / slot_size, rounded up: exact for every offset in a slab
    uint32_t slot_size;
    uint8_t delay; // a freed slot waits for this many more frees in its class; a power of two
    uint8_t slab_units;
    uint16_t stack_size;        // the most slots that a thread keeps ready
} __attribute__((aligned(32))); // as long as a bin, so that one shift indexes both

// Constant after size_classes_start.
INTERNAL struct size_class size_classes[CLASS_COUNT];
INTERNAL uint8_t class_by_granule[SMALL_LIMIT / MIN_ALIGNMENT];

void size_classes_start(void);

// `size` must be below SMALL_LIMIT.
FAST_PATH size_t class_of(size_t size) {
    return class_by_granule[size / MIN_ALIGNMENT];
}

// The smallest class whose slots are aligned and can record `size`, or 0 if it needs a large block.
size_t class_of_aligned(size_t size, size_t alignment);

static inline size_t units_for(size_t bytes) {
    return (bytes + UNIT - 1) >> UNIT_SHIFT;
}
