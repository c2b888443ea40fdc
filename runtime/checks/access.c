// What checked code calls when the shadow does not admit an access.
#include "checks/refusal.h"
#include "checks/scope.h"
#include "os/bytes.h"

enum { LENGTH_MASK = (1 << (MOAT_LAST_SHIFT - MOAT_BYTES_SHIFT)) - 1 };

FAST_PATH struct object scope_for(const void *root, size_t known, size_t access,
                                  const void *address, size_t bytes) {
    if (UNLIKELY(known != 0)) {
        enum home home = access & MOAT_ON_STACK ? HOME_STACK : HOME_GLOBAL;
        return (struct object){OBJECT_LIVE, home, (char *)root, known - 1};
    }
    return scope_of(root, address, bytes);
}

FAST_PATH bool admits(struct object scope, const void *address, size_t bytes) {
    return object_holds(scope, address, bytes) || scope.status == OBJECT_NONE;
}

FAST_PATH void remember(struct moat_range *range, struct object scope, size_t bytes) {
    if (range != NULL) {
        *range = scope.status == OBJECT_NONE
                     ? (struct moat_range){NULL_PAGE_BYTES, PTRDIFF_MAX}
                     : (struct moat_range){(uintptr_t)scope.start, scope.size - bytes + 1};
    }
}

EXPORT void *__moat_check(const void *root, void *address, size_t access, size_t known,
                          struct moat_range *range, const void *value, const void *caller) {
    size_t bytes = access >> MOAT_BYTES_SHIFT & LENGTH_MASK;
    struct object scope = scope_for(root, known, access, address, bytes);
    if (LIKELY(admits(scope, address, bytes))) {
        remember(range, scope, bytes);
        return address;
    }
    struct attempt attempt = {scope, address, bytes, access, {NULL, caller}};
    return refuse_access(attempt, access >> MOAT_LAST_SHIFT, value);
}

EXPORT int __moat_covers(const void *root, const void *address, size_t bytes) {
    return admits(scope_of(root, address, bytes), address, bytes);
}

EXPORT void __moat_escape(const void *root, const void *pointer, struct moat_range *range) {
    struct object origin = object_at(root);
    if (LIKELY(object_holds(origin, pointer, 0))) {
        remember(range, origin, 0);
        return;
    }
    bool is_settled = scope_note_stray(origin, root, pointer);
    if (range != NULL) {
        *range = is_settled
                     ? (struct moat_range){0, SIZE_MAX}
                     : (struct moat_range){(uintptr_t)pointer - MOAT_FARTHEST, 2 * MOAT_FARTHEST};
    }
}

EXPORT const void *__moat_confine(const void *root, const void *pointer, struct moat_range *range) {
    struct object scope = scope_of(root, pointer, 0);
    if (LIKELY(admits(scope, pointer, 0))) {
        remember(range, scope, 0);
        return pointer;
    }
    return scope.status == OBJECT_LIVE ? scope.start + scope.size : pointer;
}

// The part of an attempt that may go ahead. Anything less than all of it has been reported.
static struct part admit(struct attempt attempt) {
    if (LIKELY(attempt.bytes == 0 || admits(attempt.scope, attempt.address, attempt.bytes))) {
        return (struct part){0, attempt.bytes};
    }
    refuse_attempt(attempt);
    return part_that_fits(attempt);
}

EXPORT void __moat_copy(const void *root, void *to, size_t known, size_t access, size_t bytes,
                        const void *from_root, const void *from, size_t from_known,
                        size_t from_access, const void *caller) {
    struct call call = {"memcpy", caller};
    struct part written =
        admit((struct attempt){scope_for(root, known, access, to, bytes), to, bytes, access, call});
    char *target = (char *)to + written.offset;
    char *source = (char *)from + written.offset;
    struct part read =
        admit((struct attempt){scope_for(from_root, from_known, from_access, source, written.bytes),
                               source, written.bytes, from_access, call});
    bytes_copy(target + read.offset, source + read.offset, read.bytes);
    if (UNLIKELY(read.bytes != written.bytes)) {
        bytes_fill(target, 0, read.offset);
        bytes_fill(target + read.offset + read.bytes, 0, written.bytes - read.offset - read.bytes);
    }
}

EXPORT void __moat_fill(const void *root, void *to, size_t known, size_t access, size_t bytes,
                        size_t byte, const void *caller) {
    struct part written = admit((struct attempt){
        scope_for(root, known, access, to, bytes), to, bytes, access, {"memset", caller}});
    bytes_fill((char *)to + written.offset, (uint8_t)byte, written.bytes);
}
