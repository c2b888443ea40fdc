#include "checks/frames.h"

#include "heap/shadow.h"
#include "os/pages.h"
#include "stack/walk.h"

THREAD_LOCAL struct frames frames;

static size_t table_bytes(void) {
    return round_up(MOST_STACK_ARRAYS * sizeof(struct stack_array), page_size);
}

FAST_PATH bool take(void) {
    if (UNLIKELY(frames.is_busy || frames.arrays == NULL)) {
        return false;
    }
    frames.is_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

FAST_PATH void give_back(void) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frames.is_busy = false;
}

void frames_begin(void) {
    if (frames.arrays == NULL && !frames.is_given_up) {
        frames.is_given_up = true; // for a signal handler, and if memory is short
        frames.arrays = pages_map_hidden(table_bytes());
    }
}

FAST_PATH void drop(unsigned index) {
    const struct stack_array *array = &frames.arrays[index];
    shadow_fill_slot(array->start, padded_size(array->size), 0);
    for (frames.count--; index < frames.count; index++) {
        frames.arrays[index] = frames.arrays[index + 1];
    }
}

FAST_PATH void drop_deeper_than(uintptr_t frame) {
    while (frames.count != 0 &&
           UNLIKELY((uintptr_t)frames.arrays[frames.count - 1].frame < frame)) {
        drop(frames.count - 1);
    }
}

void frames_end(void) {
    if (take()) {
        drop_deeper_than(UINTPTR_MAX);
        pages_unmap_hidden(frames.arrays, table_bytes());
        frames.arrays = NULL;
        give_back();
    }
    frames.is_given_up = true;
}

FAST_PATH bool overlaps(const struct stack_array *one, const struct stack_array *other) {
    return one->start < other->start + padded_size(other->size) &&
           other->start < one->start + padded_size(one->size);
}

// Where the records of the innermost frame start.
FAST_PATH unsigned first_of(const void *frame) {
    unsigned first = frames.count;
    while (first != 0 && frames.arrays[first - 1].frame == frame) {
        first--;
    }
    return first;
}

void frames_enter(char *start, size_t size, const void *frame, const void *site) {
    const struct stack_array array = {start, size, frame, site, false};
    if (!take()) {
        return;
    }
    drop_deeper_than((uintptr_t)array.frame);
    for (unsigned index = frames.count, first = first_of(frame); index-- != first;) {
        if (overlaps(&frames.arrays[index], &array)) {
            drop(index);
        }
    }
    if (LIKELY(frames.count < MOST_STACK_ARRAYS)) {
        frames.arrays[frames.count++] = array;
        shadow_describe_slot(array.start, array.size, padded_size(array.size));
    }
    give_back();
}

void frames_leave(const void *low, const void *high, const void *frame) {
    if (!take()) {
        return;
    }
    drop_deeper_than((uintptr_t)frame);
    for (unsigned index = frames.count, first = first_of(frame); index-- != first;) {
        if ((uintptr_t)frames.arrays[index].start - (uintptr_t)low <=
            (uintptr_t)high - (uintptr_t)low) {
            drop(index);
        }
    }
    give_back();
}

struct stack_array *frames_find(const void *address) {
    if (frames.is_busy || frames.count == 0 || address >= frames.arrays[0].frame ||
        address < __builtin_frame_address(0)) {
        return NULL;
    }
    for (unsigned index = frames.count; index-- != 0;) {
        struct stack_array *array = &frames.arrays[index];
        if ((uintptr_t)address - (uintptr_t)array->start < padded_size(array->size)) {
            return array;
        }
    }
    return NULL;
}

struct stack_array *frames_record_of(struct object object) {
    struct stack_array *array = frames_find(object.start);
    return array != NULL && array->start == object.start && array->size == object.size ? array
                                                                                       : NULL;
}

bool frames_confirm(struct object object) {
    const struct stack_array *array = frames_record_of(object);
    if (array == NULL || !take()) {
        return false;
    }
    bool is_running = walk_finds_frame(array->frame, array->site, array->start);
    if (!is_running) {
        drop((unsigned)(array - frames.arrays));
    }
    give_back();
    return is_running;
}
