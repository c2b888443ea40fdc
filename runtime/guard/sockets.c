// recv and send, with their from, to and msg forms.
#include "guard/message.h"
#include "guard/wait_sockets.h"

#include <limits.h>

#define RESUMED_BUFFER(use, name, ...)                                                     \
    RESUMED_TRANSFER(descriptor, use, NEXT(name)(descriptor, buffer, length, __VA_ARGS__), \
                     .route = ROUTE_MESSAGE, ONE_PART(buffer, length), .flags = flags)

// Unlike read and write, these take any length, and cut it to what an int holds.
static struct iovec only_part(const void *buffer, size_t length) {
    return (struct iovec){(void *)buffer, min_size(length, INT_MAX)};
}

static SLOW_PATH ssize_t receive_as_message(struct call call, int descriptor, void *buffer,
                                            size_t length, int flags, struct sockaddr *name,
                                            socklen_t *name_length) {
    struct iovec part = only_part(buffer, length);
    struct msghdr message = {.msg_name = name, .msg_iov = &part, .msg_iovlen = 1};
    if (name != NULL) {
        if (!has_room(call, USE_RECEIVE, name_length, sizeof *name_length) ||
            !can_inspect(name_length, sizeof *name_length, &(uintptr_t){0})) {
            return fail_cancellably();
        }
        message.msg_namelen = *name_length;
    }
    ssize_t result = message_receive(call, descriptor, &message, flags);
    if (result >= 0 && name != NULL) {
        *name_length = message.msg_namelen;
    }
    return result;
}

static SLOW_PATH ssize_t send_as_message(struct call call, int descriptor, const void *buffer,
                                         size_t length, int flags, const struct sockaddr *name,
                                         socklen_t name_length) {
    if (name != NULL && name_length > sizeof(struct sockaddr_storage)) {
        return fail_with(EINVAL); // as sendto does, where sendmsg would cut it
    }
    struct iovec part = only_part(buffer, length);
    struct msghdr message = {(void *)name, name_length, &part, .msg_iovlen = 1};
    return message_send(call, descriptor, &message, flags);
}

static SLOW_PATH bool name_passes(const struct sockaddr *name, const socklen_t *length) {
    size_t room = heap_room_for(name);
    if (heap_room_for(length) < sizeof *length) {
        return false;
    }
    return room >= sizeof(struct sockaddr_storage) ||
           !can_inspect(length, sizeof *length, &(uintptr_t){0}) || *length <= room;
}

FAST_PATH ssize_t checked_recv(int descriptor, void *buffer, size_t length, int flags) {
    if (LIKELY(length <= heap_room_for(buffer))) {
        return RESUMED_BUFFER(USE_RECEIVE, recv, flags);
    }
    return receive_as_message(CALL("recv"), descriptor, buffer, length, flags, NULL, NULL);
}

FAST_PATH ssize_t checked_recvfrom(int descriptor, void *buffer, size_t length, int flags,
                                   struct sockaddr *name, socklen_t *name_length) {
    if (LIKELY(length <= heap_room_for(buffer)) &&
        (name == NULL || name_passes(name, name_length))) {
        return RESUMED_BUFFER(USE_RECEIVE, recvfrom, flags, name, name_length);
    }
    return receive_as_message(CALL("recvfrom"), descriptor, buffer, length, flags, name,
                              name_length);
}

GUARDED(ssize_t, recv, int descriptor, void *buffer, size_t length, int flags) {
    return checked_recv(descriptor, buffer, length, flags);
}

GUARDED(ssize_t, __recv_chk, int descriptor, void *buffer, size_t length, size_t known, int flags) {
    return checked_recv(descriptor, buffer, KNOWN_BYTES("recv", buffer, length, known), flags);
}

GUARDED(ssize_t, recvfrom, int descriptor, void *buffer, size_t length, int flags,
        struct sockaddr *name, socklen_t *name_length) {
    return checked_recvfrom(descriptor, buffer, length, flags, name, name_length);
}

GUARDED(ssize_t, __recvfrom_chk, int descriptor, void *buffer, size_t length, size_t known,
        int flags, struct sockaddr *name, socklen_t *name_length) {
    length = KNOWN_BYTES("recvfrom", buffer, length, known);
    return checked_recvfrom(descriptor, buffer, length, flags, name, name_length);
}

GUARDED(ssize_t, recvmsg, int descriptor, struct msghdr *message, int flags) {
    return message_receive(CALL("recvmsg"), descriptor, message, flags);
}

GUARDED(ssize_t, send, int descriptor, const void *buffer, size_t length, int flags) {
    if (LIKELY(length <= heap_room_for(buffer))) {
        return RESUMED_BUFFER(USE_SEND, send, flags);
    }
    return send_as_message(CALL("send"), descriptor, buffer, length, flags, NULL, 0);
}

GUARDED(ssize_t, sendto, int descriptor, const void *buffer, size_t length, int flags,
        const struct sockaddr *name, socklen_t name_length) {
    if (LIKELY(length <= heap_room_for(buffer) && name_length <= heap_room_for(name))) {
        return RESUMED_BUFFER(USE_SEND, sendto, flags, name, name_length);
    }
    return send_as_message(CALL("sendto"), descriptor, buffer, length, flags, name, name_length);
}

GUARDED(ssize_t, sendmsg, int descriptor, const struct msghdr *message, int flags) {
    return message_send(CALL("sendmsg"), descriptor, message, flags);
}
