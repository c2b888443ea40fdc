// A program linked to jemalloc or tcmalloc may mix malloc with their own functions, so those must
// work on the same blocks. They never call malloc by name: the program's may be built on them.
#include "shim/entry.h"
#include "shim/new.h"
#include "shim/opt_out.h"
#include "shim/own.h"

#include <string.h>

// jemalloc's flags. The others choose among its arenas and caches.
enum { LOG_ALIGNMENT_MASK = 0x3F, FLAG_ZERO = 0x40 };

static size_t alignment_in(int flags) {
    return max_size((size_t)1 << (flags & LOG_ALIGNMENT_MASK), MIN_ALIGNMENT);
}

static void *allocate_with_flags(size_t size, int flags) {
    return flags & FLAG_ZERO
               ? allocate_zeroed(size, alignment_in(flags), alignment_in(flags), CALL("mallocx"))
               : own_memalign(alignment_in(flags), size);
}

// Either library's callers may give any size up to the usable one, and mix families.
static void release(void *pointer) {
    deallocate(pointer, FAMILY_ANY, SIZE_UNKNOWN, "free");
}

// Some libraries call sdallocx whenever it exists, even on blocks from the program's own malloc.
static void release_any(void *pointer) {
    if (block_at(pointer).status == BLOCK_FOREIGN && !malloc_is_ours()) {
        free(pointer);
    } else {
        release(pointer);
    }
}

static void *reallocate_with_flags(void *pointer, size_t size, int flags) {
    size_t old_size = own_malloc_usable_size(pointer);
    bool plain = alignment_in(flags) == MIN_ALIGNMENT && !(flags & FLAG_ZERO);
    if (plain || !(is_left_to_next(pointer) || is_start_of_live(block_at(pointer), pointer))) {
        return own_realloc(pointer, size);
    }
    void *moved = allocate_with_flags(size, flags);
    if (moved != NULL) {
        memcpy(moved, pointer, min_size(size, old_size));
        release(pointer);
    }
    return moved;
}

static size_t usable_size_for(size_t size) {
    return size <= PTRDIFF_MAX ? size : 0;
}

static void *tc_object(size_t size) {
    return new_on_moat(size, 0, FAMILY_NEW, CALLER);
}

static void *tc_array(size_t size) {
    return new_on_moat(size, 0, FAMILY_NEW_ARRAY, CALLER);
}

static void *tc_object_nothrow(size_t size) {
    return new_on_moat_nothrow(size, 0, FAMILY_NEW, CALLER);
}

static void *tc_array_nothrow(size_t size) {
    return new_on_moat_nothrow(size, 0, FAMILY_NEW_ARRAY, CALLER);
}

static void *tc_object_aligned(size_t size, size_t alignment) {
    return new_on_moat(size, alignment, FAMILY_NEW, CALLER);
}

static void *tc_array_aligned(size_t size, size_t alignment) {
    return new_on_moat(size, alignment, FAMILY_NEW_ARRAY, CALLER);
}

static void *tc_object_aligned_nothrow(size_t size, size_t alignment) {
    return new_on_moat_nothrow(size, alignment, FAMILY_NEW, CALLER);
}

static void *tc_array_aligned_nothrow(size_t size, size_t alignment) {
    return new_on_moat_nothrow(size, alignment, FAMILY_NEW_ARRAY, CALLER);
}

static size_t usable_size(void *pointer) {
    return own_malloc_usable_size(pointer);
}

// Where the real function has more parameters, they are trailing ones that Moat has no use for.
// The functions that are the same as glibc's are exported beside those.
EXPORT_UNLESS_OPTED_OUT(allocate_with_flags, mallocx, void *, (size_t size, int flags),
                        (size, flags));
EXPORT_UNLESS_OPTED_OUT(reallocate_with_flags, rallocx, void *,
                        (void *pointer, size_t size, int flags), (pointer, size, flags));
EXPORT_AS(usable_size, xallocx); // it never resizes, which is allowed
EXPORT_AS(usable_size, sallocx);
EXPORT_AS(release_any, dallocx);
EXPORT_AS(release_any, sdallocx);
EXPORT_AS(usable_size_for, nallocx);

EXPORT_AS(usable_size, tc_malloc_size);
EXPORT_AS(usable_size, MallocExtension_GetAllocatedSize);
EXPORT_AS(usable_size_for, tc_nallocx);
EXPORT_AS(tc_object, tc_new);
EXPORT_AS(tc_array, tc_newarray);
EXPORT_AS(tc_object_nothrow, tc_new_nothrow);
EXPORT_AS(tc_array_nothrow, tc_newarray_nothrow);
EXPORT_AS(tc_object_aligned, tc_new_aligned);
EXPORT_AS(tc_array_aligned, tc_newarray_aligned);
EXPORT_AS(tc_object_aligned_nothrow, tc_new_aligned_nothrow);
EXPORT_AS(tc_array_aligned_nothrow, tc_newarray_aligned_nothrow);
EXPORT_AS(release, tc_free);
EXPORT_AS(release, tc_cfree);
EXPORT_AS(release, tc_free_sized);
EXPORT_AS(release, tc_delete);
EXPORT_AS(release, tc_delete_sized);
EXPORT_AS(release, tc_delete_nothrow);
EXPORT_AS(release, tc_delete_aligned);
EXPORT_AS(release, tc_delete_sized_aligned);
EXPORT_AS(release, tc_delete_aligned_nothrow);
EXPORT_AS(release, tc_deletearray);
EXPORT_AS(release, tc_deletearray_sized);
EXPORT_AS(release, tc_deletearray_nothrow);
EXPORT_AS(release, tc_deletearray_aligned);
EXPORT_AS(release, tc_deletearray_sized_aligned);
EXPORT_AS(release, tc_deletearray_aligned_nothrow);
