// The functions of moat.h that scan the heap.
//
// Each exported one only marks where the program's part of the stack ends. What Moat keeps below
// that is no pointer of the program's.
#include "moat.h"

#include "heap/heap.h"
#include "heap/note.h"
#include "heap/private.h"
#include "heap/tagging.h"
#include "inspect/leak_list.h"
#include "inspect/pointers.h"
#include "os/task.h"
#include "shim/entry.h"
#include "shim/fork.h"
#include "shim/process.h"

#include <errno.h>

// Both under the options' lock.
static size_t open_stretches;
static size_t trace_before;

static void set_trace(size_t trace) {
    struct options options = settings.options;
    options.value[OPTION_TRACE] = trace;
    heap_configure(&options);
}

EXPORT moat_stretch moat_trace_begin(void) {
    process_ensure_started();
    lock_acquire(&options_lock);
    if (open_stretches++ == 0) {
        trace_before = setting(OPTION_TRACE);
    }
    if (!traces_all(setting(OPTION_TRACE))) {
        set_trace(TRACE_ALLOC);
    }
    lock_release(&options_lock);
    return (moat_stretch){note_last_order(), UINT64_MAX};
}

EXPORT void moat_trace_end(moat_stretch *stretch) {
    lock_acquire(&options_lock);
    if (stretch != NULL && stretch->end == UINT64_MAX && open_stretches != 0) {
        stretch->end = note_last_order();
        if (--open_stretches == 0 && setting(OPTION_TRACE) == TRACE_ALLOC) {
            set_trace(trace_before);
        }
    }
    lock_release(&options_lock);
}

struct inquiry {
    moat_heap *heap;
    const moat_stretch *stretch;
    int (*use)(const struct listing *listing, const struct inquiry *inquiry);
    moat_leak_visitor *visit;
    void *context;
    int descriptor;
    struct call call;
};

// Keeps errno on success.
static long answer(int error, size_t count, int saved_errno) {
    errno = error == 0 ? saved_errno : error;
    return error == 0 ? (long)count : -1;
}

static SLOW_PATH long inquire(const struct inquiry *inquiry, uintptr_t floor) {
    int saved_errno = errno;
    process_ensure_started();
    if (inquiry->heap != NULL && !private_is_live(inquiry->heap)) {
        return answer(EINVAL, 0, 0);
    }
    if (lock_is_any_held()) {
        return answer(EDEADLK, 0, 0);
    }
    struct census census;
    size_t number = inquiry->heap != NULL ? inquiry->heap->number : 0;
    int error = leak_list_take(&census, number, inquiry->stretch, floor);
    size_t count = error == 0 ? census.listing->count : 0;
    error = error != 0 ? error : inquiry->use(census.listing, inquiry);
    scan_release(&census.scan);
    return answer(error, count, saved_errno);
}

static int visit_leaks(const struct listing *listing, const struct inquiry *inquiry) {
    for (size_t index = 0; inquiry->visit != NULL && index < listing->count; index++) {
        const struct listed_block *block = &listing->blocks[index];
        const void *frames[STACK_DEPTH];
        moat_leak leak = {tagging_pointer_to((void *)block->address),
                          block->size,
                          block->reach,
                          stack_function(block->stack),
                          block->argument,
                          stack_addresses(frames, block->stack),
                          frames};
        inquiry->visit(&leak, inquiry->context);
    }
    return 0;
}

static int print_leaks(const struct listing *listing, const struct inquiry *inquiry) {
    return leak_list_print(listing, inquiry->descriptor);
}

static int free_leaks(const struct listing *listing, const struct inquiry *inquiry) {
    for (size_t index = 0; index < listing->count; index++) {
        free_slowly(tagging_pointer_to((void *)listing->blocks[index].address),
                    (struct claim){FAMILY_ANY, .size = SIZE_UNKNOWN}, inquiry->call);
    }
    return 0;
}

// Two at once would both free a leak, and the second perhaps its slot's next block.
static SLOW_PATH long inquire_alone(const struct inquiry *inquiry, uintptr_t floor) {
    static size_t busy_process; // so that a fork child does not inherit the claim
    if (is_protected(inquiry->heap)) {
        return answer(EACCES, 0, 0);
    }
    size_t process = task_process_id();
    if (__atomic_exchange_n(&busy_process, process, __ATOMIC_ACQUIRE) == process) {
        return answer(EBUSY, 0, 0);
    }
    long count = inquire(inquiry, floor);
    __atomic_store_n(&busy_process, 0, __ATOMIC_RELEASE); // pairs with the exchange above
    return count;
}

EXPORT long moat_leaks_walk(moat_heap *heap, const moat_stretch *stretch, moat_leak_visitor *visit,
                            void *context) {
    uintptr_t floor = STACK_FLOOR();
    return inquire(&(struct inquiry){heap, stretch, visit_leaks, visit, .context = context}, floor);
}

EXPORT long moat_leaks_print(moat_heap *heap, const moat_stretch *stretch, int descriptor) {
    uintptr_t floor = STACK_FLOOR();
    return inquire(&(struct inquiry){heap, stretch, print_leaks, .descriptor = descriptor}, floor);
}

EXPORT long moat_leaks_free(moat_heap *heap, const moat_stretch *stretch) {
    uintptr_t floor = STACK_FLOOR();
    return inquire_alone(
        &(struct inquiry){heap, stretch, free_leaks, .call = CALL("moat_leaks_free")}, floor);
}

static SLOW_PATH long visit_pointers(uintptr_t inverse_target, moat_pointer_visitor *visit,
                                     void *context, uintptr_t floor) {
    int saved_errno = errno;
    process_ensure_started();
    if (lock_is_any_held()) {
        return answer(EDEADLK, 0, 0);
    }
    struct pointer_search search;
    int error = pointers_find(&search, inverse_target, floor);
    const struct pointers *pointers = search.scan.result;
    size_t count = error == 0 ? pointers->count : 0;
    for (size_t index = 0; visit != NULL && index < min_size(count, MOST_POINTERS); index++) {
        moat_pointer pointer = pointers->listed[index];
        pointer.address = tagging_pointer_to(pointer.address);
        pointer.holder = tagging_pointer_to(pointer.holder);
        visit(&pointer, context);
    }
    scan_release(&search.scan);
    return answer(error, count, saved_errno);
}

EXPORT long moat_pointers_to(const void *p, moat_pointer_visitor *visit, void *context) {
    long count = visit_pointers(~(uintptr_t)untagged(p), visit, context, STACK_FLOOR());
    NO_TAIL_CALL();
    return count;
}
