#include "guard/message.h"

#include "guard/wait_sockets.h"

#include <limits.h>

#define RESUMED_MESSAGE(use, name, header)                                   \
    RESUMED_TRANSFER(descriptor, use, NEXT(name)(descriptor, header, flags), \
                     .route = ROUTE_MESSAGE, .parts = (header)->msg_iov,     \
                     .part_count = (header)->msg_iovlen, .flags = flags,     \
                     .message = (struct msghdr *)(header))

// The kernel touches no more of an address than this, and refuses a negative length.
static size_t name_bytes(const struct msghdr *message) {
    socklen_t length = message->msg_namelen;
    return length > INT_MAX ? 0 : min_size(length, sizeof(struct sockaddr_storage));
}

bool message_passes(const struct msghdr *message, uintptr_t *proven_page) {
    return name_bytes(message) <= heap_room_for(message->msg_name) &&
           message->msg_controllen <= heap_room_for(message->msg_control) &&
           vector_passes(message->msg_iov, message->msg_iovlen, proven_page);
}

static SLOW_PATH bool any_message_passes(const struct msghdr *message) {
    uintptr_t proven_page = 0;
    if (!setting(OPTION_CHECK_LIBC)) {
        return true;
    }
    return can_inspect(message, sizeof *message, &proven_page)
               ? message_passes(message, &proven_page)
               : heap_room_for(message) == UNLIMITED;
}

static struct transfer transfer_of(struct call call, int descriptor, struct msghdr *copy,
                                   int flags) {
    return (struct transfer){call,           ROUTE_MESSAGE,    descriptor,
                             copy->msg_iov,  copy->msg_iovlen, .flags = flags,
                             .message = copy};
}

// An address or control data that has too little room is cut as the kernel cuts it.
static SLOW_PATH ssize_t receive_cut(struct call call, int descriptor, struct msghdr *message,
                                     int flags) {
    if (!has_room(call, USE_RECEIVE, message, sizeof *message)) {
        return fail_cancellably();
    }
    const struct msghdr given = *message;
    struct msghdr copy = given;
    size_t name_room = heap_room_for(given.msg_name);
    bool name_is_cut = name_bytes(&given) > name_room;
    copy.msg_namelen = name_is_cut ? (socklen_t)name_room : given.msg_namelen;
    copy.msg_controllen = min_size(given.msg_controllen, heap_room_for(given.msg_control));
    bool control_is_cut = copy.msg_controllen < given.msg_controllen;

    struct transfer transfer = transfer_of(call, descriptor, &copy, flags);
    ssize_t result = vector_passes(given.msg_iov, given.msg_iovlen, &(uintptr_t){0})
                         ? RESUMED_MESSAGE(USE_RECEIVE, recvmsg, &copy)
                         : transfer_within_room(&transfer, USE_RECEIVE);
    if (result < 0) {
        return result;
    }
    message->msg_namelen = copy.msg_namelen;
    message->msg_controllen = copy.msg_controllen;
    message->msg_flags = copy.msg_flags;
    if (name_is_cut && copy.msg_namelen > name_room) {
        report_overreach(call, USE_RECEIVE, given.msg_name,
                         min_size(copy.msg_namelen, given.msg_namelen));
    }
    if (control_is_cut && (copy.msg_flags & MSG_CTRUNC)) {
        report_overreach(call, USE_RECEIVE, given.msg_control, given.msg_controllen);
    }
    return result;
}

static SLOW_PATH ssize_t send_cut(struct call call, int descriptor, const struct msghdr *message,
                                  int flags) {
    if (!has_room(call, USE_SEND, message, sizeof *message) ||
        !has_room(call, USE_SEND, message->msg_name, name_bytes(message)) ||
        !has_room(call, USE_SEND, message->msg_control, message->msg_controllen)) {
        return fail_cancellably();
    }
    struct msghdr copy = *message;
    struct transfer transfer = transfer_of(call, descriptor, &copy, flags);
    return transfer_within_room(&transfer, USE_SEND);
}

ssize_t message_receive(struct call call, int descriptor, struct msghdr *message, int flags) {
    return any_message_passes(message) ? RESUMED_MESSAGE(USE_RECEIVE, recvmsg, message)
                                       : receive_cut(call, descriptor, message, flags);
}

ssize_t message_send(struct call call, int descriptor, const struct msghdr *message, int flags) {
    return any_message_passes(message) ? RESUMED_MESSAGE(USE_SEND, sendmsg, message)
                                       : send_cut(call, descriptor, message, flags);
}
