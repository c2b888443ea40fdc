// The C allocation functions. Odd arguments get what glibc gives them.
#include "heap/private.h"
#include "heap/resize.h"
#include "heap/tagging.h"
#include "inspect/sweep.h"
#include "os/pages.h"
#include "shim/entry.h"
#include "shim/opt_out.h"
#include "shim/own.h"
#include "shim/process.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>

void *own_malloc(size_t size) {
    return allocate(size, FAMILY_MALLOC, 0, "malloc");
}

void own_free(void *pointer) {
    deallocate(pointer, FAMILY_MALLOC, SIZE_UNKNOWN, "free");
}

static void *fail(int error) {
    errno = error;
    return NULL;
}

void *own_calloc(size_t count, size_t size) {
    size_t bytes = 0;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &bytes))) {
        return refuse(ENOMEM, NULL, SIZE_MAX, count, CALL("calloc"));
    }
    void *block = try_allocate(thread_cache, bytes, FAMILY_MALLOC);
    if (UNLIKELY(block == NULL)) {
        return allocate_zeroed(bytes, MIN_ALIGNMENT, count, CALL("calloc"));
    }
    return LIKELY(bytes <= SHORT_FILL_BYTES) ? fill_short(block, 0, bytes)
                                             : bytes_fill(block, 0, bytes);
}

static void *reallocate_untagged(void *pointer, size_t size, struct call call) {
    struct cache *cache = thread_cache_to_allocate();
    sweep_attend();
    return calls_are_recorded() ? calls_reallocate(cache, pointer, size, call)
                                : block_reallocate(cache, pointer, size, call);
}

// The block is not live if its pointer was refused, which must not be reported twice.
static SLOW_PATH void *reallocate_again(void *pointer, size_t size, struct call call) {
    struct block block = block_at(pointer);
    bool is_worth_it = is_start_of_live(block, pointer) && !is_protected(private_heap_of(block)) &&
                       block_is_intact(block) && sweep_makes_room(size);
    return (is_worth_it ? reallocate_untagged(pointer, size, call) : NULL) ?: fail(ENOMEM);
}

static SLOW_PATH void *reallocate_slowly(void *pointer, size_t size, struct call call) {
    if (is_left_to_next(pointer)) {
        return NEXT(realloc)(pointer, size);
    }
    if (tags_are_on() && !tagging_take(pointer, call)) {
        return fail(ENOMEM);
    }
    void *start = untagged(pointer);
    void *block = reallocate_untagged(start, size, call) ?: reallocate_again(start, size, call);
    if (tags_are_on() && (block == NULL || block == start)) {
        tagging_give_back(pointer);
        return block == start ? pointer : NULL;
    }
    return tags_are_on() ? tagging_give(block) : block;
}

void *own_realloc(void *pointer, size_t size) {
    if (pointer == NULL) {
        return allocate(size, FAMILY_MALLOC, 0, "realloc");
    }
    if (UNLIKELY(size == 0)) {
        free_slowly(pointer, (struct claim){FAMILY_MALLOC, .size = SIZE_UNKNOWN}, CALL("realloc"));
        return NULL;
    }
    struct cache *cache = own_cache;
    if (UNLIKELY(cache == &no_cache) || UNLIKELY(PEEK(settings.has_detour)) ||
        UNLIKELY(PEEK(waiting.wants_attention))) {
        return reallocate_slowly(pointer, size, CALL("realloc"));
    }
    void *block = block_reallocate(cache, pointer, size, CALL("realloc"));
    return LIKELY(block != NULL) ? block : reallocate_again(pointer, size, CALL("realloc"));
}

// As in glibc, this goes through whichever realloc the program uses.
void *own_reallocarray(void *pointer, size_t count, size_t size) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes)
               ? refuse(ENOMEM, pointer, SIZE_MAX, 0, CALL("realloc"))
               : realloc(pointer, bytes);
}

FAST_PATH void *allocate_aligned(size_t alignment, size_t size, const char *function) {
    if (alignment <= MIN_ALIGNMENT) {
        return allocate(size, FAMILY_MALLOC, alignment, function);
    }
    void *block = try_allocate_aligned(thread_cache, size, alignment, FAMILY_MALLOC);
    if (LIKELY(block != NULL)) {
        return block;
    }
    if (alignment > SIZE_MAX / 2 + 1) {
        return refuse(EINVAL, NULL, size, alignment, CALL(function));
    }
    return allocate_slowly(size, next_power_of_two(alignment), FAMILY_MALLOC, alignment,
                           CALL(function));
}

void *own_memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, "memalign");
}

void *own_aligned_alloc(size_t alignment, size_t size) {
    // Older glibc rounds an odd alignment up.
    if (!is_power_of_two(alignment) && strverscmp(gnu_get_libc_version(), "2.38") >= 0) {
        return refuse(EINVAL, NULL, size, alignment, CALL("aligned_alloc"));
    }
    return allocate_aligned(alignment, size, "aligned_alloc");
}

int own_posix_memalign(void **result, size_t alignment, size_t size) {
    if (!is_power_of_two(alignment) || alignment < sizeof(void *)) {
        refuse(errno, NULL, size, alignment, CALL("posix_memalign")); // errno stays
        return EINVAL;
    }
    void *block = allocate_aligned(alignment, size, "posix_memalign");
    if (block == NULL) {
        return ENOMEM;
    }
    *result = block;
    return 0;
}

void *own_valloc(size_t size) {
    process_ensure_started();
    return allocate_aligned(page_size, size, "valloc");
}

void *own_pvalloc(size_t size) {
    process_ensure_started();
    return size > PTRDIFF_MAX ? refuse(ENOMEM, NULL, size, page_size, CALL("pvalloc"))
                              : allocate_aligned(page_size, round_up(size, page_size), "pvalloc");
}

void own_free_sized(void *pointer, size_t size) {
    if (malloc_is_ours()) {
        deallocate(pointer, FAMILY_MALLOC, size, "free_sized");
    } else {
        free(pointer);
    }
}

void own_free_aligned_sized(void *pointer, size_t alignment, size_t size) {
    (void)alignment;
    own_free_sized(pointer, size);
}

size_t own_malloc_usable_size(void *pointer) {
    struct block block = block_at(pointer);
    if (LIKELY(is_start_of_live(block, pointer))) {
        return block.size;
    }
    return is_left_to_next(pointer) ? NEXT(malloc_usable_size)(pointer) : 0;
}

EXPORT_AS(own_malloc, malloc);
EXPORT_AS(own_free, free);
EXPORT_AS(own_free, cfree);
EXPORT_AS(own_calloc, calloc);
EXPORT_AS(own_realloc, realloc);
EXPORT_AS(own_reallocarray, reallocarray);
EXPORT_AS(own_memalign, memalign);
EXPORT_AS(own_aligned_alloc, aligned_alloc);
EXPORT_AS(own_posix_memalign, posix_memalign);
EXPORT_AS(own_valloc, valloc);
EXPORT_AS(own_pvalloc, pvalloc);
EXPORT_AS(own_free_sized, free_sized);
EXPORT_AS(own_free_aligned_sized, free_aligned_sized);
EXPORT_AS(own_malloc_usable_size, malloc_usable_size);

EXPORT_AS(own_reallocarray, __libc_reallocarray); // opt_out.c has its kin

// See peers.c.
EXPORT_AS(own_malloc, tc_malloc);
EXPORT_AS(own_malloc, tc_malloc_skip_new_handler);
EXPORT_AS(own_calloc, tc_calloc);
EXPORT_AS(own_realloc, tc_realloc);
EXPORT_AS(own_memalign, tc_memalign);
EXPORT_AS(own_posix_memalign, tc_posix_memalign);
EXPORT_AS(own_valloc, tc_valloc);
EXPORT_AS(own_pvalloc, tc_pvalloc);
