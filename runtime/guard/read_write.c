// read and write, with their p, v and 64 forms.
#include "guard/wait_sockets.h"

#include <limits.h>
#include <unistd.h>

// The kernel refuses a negative length by itself, and Moat is never more lenient.
FAST_PATH bool buffer_passes(const void *buffer, size_t length) {
    return LIKELY(length <= heap_room_for(buffer)) || length > SSIZE_MAX;
}

static SLOW_PATH ssize_t cut_buffer(enum use use, struct call call, enum route route,
                                    int descriptor, const void *buffer, size_t length,
                                    off_t offset) {
    struct iovec part = {(void *)buffer, length};
    return transfer_within_room(
        &(struct transfer){call, route, descriptor, &part, 1, .offset = offset}, use);
}

// Not inlined, so that a caller which has no other local variable can end in a jump.
static SLOW_PATH bool parts_pass(const struct iovec *parts, int count) {
    uintptr_t proven_page = 0;
    return vector_passes(parts, (size_t)count, &proven_page);
}

static SLOW_PATH ssize_t cut_parts(enum use use, struct call call, enum route route, int descriptor,
                                   const struct iovec *parts, int count, off_t offset, int flags) {
    return transfer_within_room(
        &(struct transfer){call, route, descriptor, parts, (size_t)count, offset, flags, NULL},
        use);
}

#define PLAIN(name, use)                                                             \
    (buffer_passes(buffer, length)                                                   \
         ? RESUMED_TRANSFER(descriptor, use, NEXT(name)(descriptor, buffer, length), \
                            ONE_PART(buffer, length))                                \
         : cut_buffer(use, CALL(#name), ROUTE_PLAIN, descriptor, buffer, length, 0))

#define AT_OFFSET(name, use)                              \
    (buffer_passes(buffer, length)                        \
         ? NEXT(name)(descriptor, buffer, length, offset) \
         : cut_buffer(use, CALL(#name), ROUTE_AT_OFFSET, descriptor, buffer, length, offset))

GUARDED(ssize_t, read, int descriptor, void *buffer, size_t length) {
    return PLAIN(read, USE_RECEIVE);
}

GUARDED(ssize_t, __read_chk, int descriptor, void *buffer, size_t length, size_t known) {
    length = KNOWN_BYTES("read", buffer, length, known);
    return PLAIN(read, USE_RECEIVE);
}

GUARDED(ssize_t, write, int descriptor, const void *buffer, size_t length) {
    return PLAIN(write, USE_SEND);
}

#define GUARD_PREAD(name)                                                                       \
    GUARDED(ssize_t, name, int descriptor, void *buffer, size_t length, off_t offset) {         \
        return AT_OFFSET(name, USE_RECEIVE);                                                    \
    }                                                                                           \
    GUARDED(ssize_t, __##name##_chk, int descriptor, void *buffer, size_t length, off_t offset, \
            size_t known) {                                                                     \
        length = KNOWN_BYTES(#name, buffer, length, known);                                     \
        return AT_OFFSET(name, USE_RECEIVE);                                                    \
    }

#define GUARD_PWRITE(name)                                                                    \
    GUARDED(ssize_t, name, int descriptor, const void *buffer, size_t length, off_t offset) { \
        return AT_OFFSET(name, USE_SEND);                                                     \
    }

#define GUARD_VECTOR(name, use)                                                            \
    GUARDED(ssize_t, name, int descriptor, const struct iovec *parts, int count) {         \
        if (parts_pass(parts, count)) {                                                    \
            return RESUMED_TRANSFER(descriptor, use, NEXT(name)(descriptor, parts, count), \
                                    .parts = parts, .part_count = (size_t)count);          \
        }                                                                                  \
        return cut_parts(use, CALL(#name), ROUTE_PLAIN, descriptor, parts, count, 0, 0);   \
    }

#define GUARD_VECTOR_AT_OFFSET(name, use)                                                         \
    GUARDED(ssize_t, name, int descriptor, const struct iovec *parts, int count, off_t offset) {  \
        if (parts_pass(parts, count)) {                                                           \
            return NEXT(name)(descriptor, parts, count, offset);                                  \
        }                                                                                         \
        return cut_parts(use, CALL(#name), ROUTE_AT_OFFSET, descriptor, parts, count, offset, 0); \
    }

#define GUARD_VECTOR_WITH_FLAGS(name, use)                                                     \
    GUARDED(ssize_t, name, int descriptor, const struct iovec *parts, int count, off_t offset, \
            int flags) {                                                                       \
        if (parts_pass(parts, count)) {                                                        \
            return RESUMED_TRANSFER(                                                           \
                descriptor, use, NEXT(name)(descriptor, parts, count, offset, flags),          \
                .route = ROUTE_WITH_FLAGS, .parts = parts, .part_count = (size_t)count,        \
                .offset = offset, .flags = flags);                                             \
        }                                                                                      \
        return cut_parts(use, CALL(#name), ROUTE_WITH_FLAGS, descriptor, parts, count, offset, \
                         flags);                                                               \
    }

GUARD_PREAD(pread)
GUARD_PREAD(pread64)
GUARD_PWRITE(pwrite)
GUARD_PWRITE(pwrite64)
GUARD_VECTOR(readv, USE_RECEIVE)
GUARD_VECTOR(writev, USE_SEND)
GUARD_VECTOR_AT_OFFSET(preadv, USE_RECEIVE)
GUARD_VECTOR_AT_OFFSET(preadv64, USE_RECEIVE)
GUARD_VECTOR_AT_OFFSET(pwritev, USE_SEND)
GUARD_VECTOR_AT_OFFSET(pwritev64, USE_SEND)
GUARD_VECTOR_WITH_FLAGS(preadv2, USE_RECEIVE)
GUARD_VECTOR_WITH_FLAGS(preadv64v2, USE_RECEIVE)
GUARD_VECTOR_WITH_FLAGS(pwritev2, USE_SEND)
GUARD_VECTOR_WITH_FLAGS(pwritev64v2, USE_SEND)
