#include "shim/entry.h"

#include "heap/private.h"
#include "heap/shadowed.h"
#include "heap/strict.h"
#include "heap/tagging.h"
#include "heap/traced.h"
#include "inspect/sweep.h"
#include "os/modules.h"
#include "os/pages.h"
#include "shim/opt_out.h"
#include "shim/own.h"

#include <errno.h>
#include <gnu/libc-version.h>

// What libc and the loader allocate for themselves, such as a stream's buffer or a thread's data,
// outlives any private heap. In a static program they cannot be told from the program.
static bool is_for_libc(struct call call) {
    const struct link_map *caller = module_around(call.return_address);
    return caller != NULL && caller->l_name[0] != '\0' &&
           (caller == module_around(gnu_get_libc_version()) ||
            caller == module_around((const void *)_r_debug.r_brk));
}

void *allocate_from(struct cache *cache, struct request request, struct call call) {
    sweep_attend();
    void *block = block_allocate(cache, request, call);
    if (UNLIKELY(block == NULL) && sweep_makes_room(request.size)) {
        block = block_allocate(cache, request, call);
    }
    if (UNLIKELY(calls_are_recorded())) {
        calls_note_allocation(block, request.size, request.argument, call);
    }
    return block;
}

static SLOW_PATH void *serve(struct request request, struct call call) {
    if (is_opted_out() && thread_heap == NULL) {
        return allocate_from_next(request);
    }
    void *traced = request.alignment == MIN_ALIGNMENT
                       ? try_allocate_traced(thread_cache, request.size, request.family,
                                             request.argument, call)
                       : NULL;
    if (traced != NULL) {
        return request.zeroed ? bytes_fill(traced, 0, request.size) : traced;
    }
    bool is_private = UNLIKELY(thread_heap != NULL) && !is_for_libc(call);
    void *block =
        allocate_from(is_private ? &thread_heap->cache : thread_cache_to_allocate(), request, call);
    if (UNLIKELY(block == NULL)) {
        errno = ENOMEM;
    }
    // Whoever wants whole pages may give them back to the system, which takes their tags.
    return tags_are_on() && request.alignment < page_size ? tagging_give(block) : block;
}

FAST_PATH void *try_strictly(size_t size, size_t alignment, enum family family) {
    return alignment == MIN_ALIGNMENT ? try_allocate_strictly(thread_cache, size, family) : NULL;
}

FAST_PATH void *try_shadowed(size_t size, size_t alignment, enum family family) {
    return alignment == MIN_ALIGNMENT ? try_allocate_shadowed(thread_cache, size, family) : NULL;
}

void *allocate_slowly(size_t size, size_t alignment, enum family family, size_t argument,
                      struct call call) {
    return try_shadowed(size, alignment, family) ?: try_strictly(size, alignment, family)
               ?: serve((struct request){size, alignment, family, .argument = argument}, call);
}

void *allocate_zeroed(size_t size, size_t alignment, size_t argument, struct call call) {
    return try_strictly(size, alignment, FAMILY_MALLOC)
               ?: serve((struct request){size, alignment, FAMILY_MALLOC, .zeroed = true,
                                         .argument = argument},
                        call);
}

void *refuse(int error, const void *passed, size_t size, size_t argument, struct call call) {
    if (calls_are_recorded()) {
        calls_note_refusal(passed, size, argument, call);
    }
    errno = error;
    return NULL;
}

static bool free_untagged(void *pointer, struct claim claim, struct call call) {
    sweep_attend();
    if (UNLIKELY(calls_are_recorded())) {
        calls_note_free(pointer, claim.size, call);
    }
    bool is_freed = pointer == NULL || block_free(thread_cache_to_free(), pointer, claim, call);
    // A thread without a cache may have no exit hook left to tell its tally.
    if (own_cache == &no_cache && waiting_tally != 0) {
        waiting_tell();
    }
    return is_freed;
}

SLOW_PATH bool free_in_any_case(void *pointer, struct claim claim, struct call call) {
    if (is_left_to_next(pointer)) {
        NEXT(free)(pointer);
        return true;
    }
    if (!tags_are_on()) {
        return free_untagged(pointer, claim, call);
    }
    if (!tagging_take(pointer, call)) {
        return false;
    }
    bool is_freed = free_untagged(untagged(pointer), claim, call);
    if (!is_freed) {
        tagging_give_back(pointer);
    }
    return is_freed;
}

bool free_slowly(void *pointer, struct claim claim, struct call call) {
    bool is_plain = own_cache != &no_cache && !PEEK(waiting.wants_attention);
    return (LIKELY(is_plain) && (try_free_shadowed(pointer) || try_free_strictly(pointer, claim) ||
                                 try_free_traced(own_cache, pointer))) ||
           free_in_any_case(pointer, claim, call);
}

bool malloc_is_ours(void) {
    static enum { UNKNOWN, OURS, OTHER } answer; // settled at start-up, before there are threads
    if (answer == UNKNOWN) {
        bool ours =
            symbol_reaches("malloc", malloc, own_malloc) && symbol_reaches("free", free, own_free);
        answer = ours ? OURS : OTHER;
    }
    return answer == OURS;
}
