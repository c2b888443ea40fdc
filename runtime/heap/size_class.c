#include "heap/size_class.h"

#include "heap/state.h"
#include "os/pages.h"

#include <string.h>

enum {
    STEPS_IN_A_DOUBLING = 8,
    LAST_LINEAR_SIZE = 256,
    FEWEST_SLAB_SLOTS = 4,
    FEWEST_SLAB_PAGES = 4, // so that a guard page leaves most of the slab
    STACK_BYTES = 16 * 1024,
    SMALLEST_STACK = 2,
    LARGEST_STACK = 128,
    MOST_DELAY = 8,
};

struct size_class size_classes[CLASS_COUNT];
uint8_t class_by_granule[SMALL_LIMIT / MIN_ALIGNMENT];

static size_t next_slot_size(size_t size) {
    if (size < LAST_LINEAR_SIZE) {
        return size + MIN_ALIGNMENT;
    }
    if (is_power_of_two(size)) {
        return size + max_size(size / 64, MIN_ALIGNMENT);
    }
    return round_up(size + 1, ((size_t)1 << floor_log2(size)) / STEPS_IN_A_DOUBLING);
}

// The shortest slab that wastes little. Whole pages left over are never touched, so cost nothing.
static size_t slab_units_for(size_t slot_size) {
    size_t units =
        units_for(max_size(FEWEST_SLAB_SLOTS * slot_size, FEWEST_SLAB_PAGES * page_size));
    while (slot_size <= 17 * KIB && units < MOST_SLAB_UNITS &&
           units * UNIT % slot_size > units * UNIT / 32) {
        units++;
    }
    return units;
}

void size_classes_start(void) {
    size_t previous = 0;
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        size_t size = next_slot_size(previous);
        size_t stack =
            clamp_size(next_power_of_two(STACK_BYTES / size), SMALLEST_STACK, LARGEST_STACK);
        size_classes[class] = (struct size_class){
            .reciprocal = UINT64_MAX / size + 1,
            .slot_size = (uint32_t)size,
            .delay = (uint8_t)clamp_size(stack / 8, 1, MOST_DELAY),
            .slab_units = (uint8_t)slab_units_for(size),
            .stack_size = (uint16_t)stack,
        };
        memset(&class_by_granule[previous / MIN_ALIGNMENT], (int)class,
               (size - previous) / MIN_ALIGNMENT);
        previous = size;
    }
}

size_t class_of_aligned(size_t size, size_t alignment) {
    if (size >= SMALL_LIMIT || alignment > UNIT) {
        return 0;
    }
    for (size_t class = class_of(size); class < CLASS_COUNT; class ++) {
        size_t slot_size = size_classes[class].slot_size;
        if (slot_size - size > MOST_SLACK) {
            break;
        }
        if ((slot_size & (alignment - 1)) == 0) {
            return class;
        }
    }
    return 0;
}
