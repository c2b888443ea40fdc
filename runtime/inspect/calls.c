#include "inspect/calls.h"

#include "heap/note.h"
#include "heap/resize.h"
#include "heap/window.h"
#include "inspect/call_log.h"

static bool keeps_every_call(void) {
    return record_kind(setting(OPTION_RECORD)) == RECORD_CALLS;
}

static SLOW_PATH struct note note_at(const void *pointer) {
    struct block block = block_at(pointer);
    if (!is_start_of_live(block, pointer)) {
        return (struct note){0};
    }
    if (block.state != NULL) {
        return note_read(block); // the caller's own slot needs no lock
    }
    lock_acquire(&window_lock);
    struct note note = note_read(block);
    lock_release(&window_lock);
    return note;
}

// Its weight is 0 unless `pointer` starts a live block that is a sample.
FAST_PATH struct note sample_at(const void *pointer) {
    bool may_have_note = entry_tag(entry_at(unit_of(pointer))) < TAG_ARENA;
    return UNLIKELY(may_have_note) ? note_at(pointer) : (struct note){0};
}

static void add_call(const void *passed, const void *result, size_t size, size_t argument,
                     struct call call) {
    struct recorded_call record = {
        .stack = stack_record_call(call.function, call.return_address, setting(OPTION_TRACE_DEPTH)),
        .passed = (uintptr_t)passed,
        .result = (uintptr_t)result,
        .size = size,
        .argument = argument,
        .weight = result != NULL ? FULL_WEIGHT : 0,
    };
    call_log_add(RECORD_CALLS, &record);
}

// `ended` is a sample that is no more, or NULL. `block` may be a new one.
FAST_PATH void add_samples(const void *ended, const void *block, size_t size, size_t argument) {
    struct note note = block != NULL ? sample_at(block) : (struct note){0};
    if (UNLIKELY(note.weight != 0)) {
        call_log_add(RECORD_SAMPLES, &(struct recorded_call){.stack = note.allocated_at,
                                                             .passed = (uintptr_t)ended,
                                                             .result = (uintptr_t)block,
                                                             .size = size,
                                                             .argument = argument,
                                                             .weight = note.weight});
    } else if (UNLIKELY(ended != NULL)) {
        call_log_add(RECORD_SAMPLES, &(struct recorded_call){.passed = (uintptr_t)ended});
    }
}

void calls_note_allocation(const void *block, size_t size, size_t argument, struct call call) {
    if (keeps_every_call()) {
        add_call(NULL, block, size, argument, call);
    } else {
        add_samples(NULL, block, size, argument);
    }
}

void calls_note_free(const void *pointer, size_t claimed_size, struct call call) {
    if (keeps_every_call()) {
        add_call(pointer, NULL, claimed_size != SIZE_UNKNOWN ? claimed_size : 0, 0, call);
    } else if (pointer != NULL && sample_at(pointer).weight != 0) {
        add_samples(pointer, NULL, 0, 0);
    }
}

void calls_note_refusal(const void *passed, size_t size, size_t argument, struct call call) {
    if (keeps_every_call()) {
        add_call(passed, NULL, size, argument, call);
    }
}

void *calls_reallocate(struct cache *cache, void *pointer, size_t size, struct call call) {
    bool is_every = keeps_every_call();
    bool is_followed = is_every || sample_at(pointer).weight != 0;
    if (is_followed) {
        call_log_begin_move((uintptr_t)pointer);
    }
    void *block = block_reallocate(cache, pointer, size, call);
    if (is_every) {
        add_call(pointer, block, size, 0, call);
    } else if (block != NULL) {
        add_samples(is_followed ? pointer : NULL, block, size, 0);
    }
    if (is_followed) {
        call_log_end_move((uintptr_t)pointer);
    }
    return block;
}
