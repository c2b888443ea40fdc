// The functions of moat.h.
#include "moat.h"

#include "heap/verify.h"
#include "shim/entry.h"
#include "shim/process.h"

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

EXPORT int moat_set(moat_heap *heap, const char *options) {
    return heap == NULL && options != NULL ? process_set_options(options) : EINVAL;
}

EXPORT void moat_on_violation(moat_callback *callback, void *context) {
    violation_set_callback(callback, context);
}

EXPORT size_t moat_verify(void) {
    return heap_verify(CALL("moat_verify"));
}
