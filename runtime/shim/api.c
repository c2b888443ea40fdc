// The functions of moat.h that concern blocks and violations.
#include "moat.h"

#include "heap/handle.h"
#include "heap/note.h"
#include "heap/verify.h"
#include "shim/entry.h"

#include <errno.h>

#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized" // GCC's reading of moat.h's attribute
#endif

EXPORT size_t moat_room(const void *p) {
    return room_at(p);
}

EXPORT bool moat_freeable(const void *p) {
    return is_start_of_live(block_at(p), p);
}

EXPORT bool moat_worth_moving(const void *p) {
    struct block block = block_at(p);
    if (!is_start_of_live(block, p) || block.state == NULL) {
        return false;
    }
    struct moat_heap *heap = private_heap_of(block);
    return !is_protected(heap) &&
           cache_make_way(heap != NULL ? &heap->cache : thread_cache_to_allocate(), p,
                          entry_detail(block.entry));
}

static int free_as_claimed(void *p, struct claim claim, struct call call) {
    return p == NULL || free_in_any_case(p, claim, call) ? 0 : EINVAL;
}

EXPORT int moat_free_sized(void *p, size_t size) {
    struct claim claim = {FAMILY_ANY, .is_binding = true, .size = size};
    return free_as_claimed(p, claim, CALL("moat_free_sized"));
}

EXPORT int moat_free_forever(void *p) {
    struct claim claim = {FAMILY_ANY, .is_forever = true, .size = SIZE_UNKNOWN};
    return free_as_claimed(p, claim, CALL("moat_free_forever"));
}

EXPORT moat_handle moat_handle_of(void *p) {
    struct block block = block_at(p);
    bool inside = is_start_of_live(block, p) || (block.status == BLOCK_LIVE && room_at(p) != 0);
    uint64_t generation = inside ? note_generation(block) : 0;
    if (generation == 0) {
        errno = inside ? ENOMEM : EINVAL;
        return (moat_handle){0};
    }
    return (moat_handle){p, generation};
}

EXPORT void *moat_handle_get(moat_handle handle) {
    return handle_is_current(handle.generation) ? handle.pointer : NULL;
}

EXPORT void moat_on_violation(moat_callback *callback, void *context) {
    violation_set_callback(callback, context);
}

EXPORT size_t moat_verify(void) {
    return heap_verify(CALL("moat_verify"));
}
