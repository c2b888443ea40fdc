#include "guard/transfer.h"

#include "guard/wait_sockets.h"

#include <limits.h>

enum { PARTS_ON_STACK = 32 }; // all of IOV_MAX would fill a stack of 16 KiB

bool vector_passes(const struct iovec *parts, size_t count, uintptr_t *proven_page) {
    if (count > IOV_MAX || !setting(OPTION_CHECK_LIBC)) {
        return true;
    }
    if (!can_inspect(parts, count * sizeof *parts, proven_page)) {
        return heap_room_for(parts) == UNLIMITED;
    }
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX) {
            return true;
        }
        fits &= parts[i].iov_len <= heap_room_for(parts[i].iov_base);
    }
    return fits;
}

static struct cut find_cut(const struct transfer *transfer) {
    size_t bytes = 0;
    for (size_t i = 0; i < transfer->part_count; i++) {
        const struct iovec *part = &transfer->parts[i];
        size_t room = heap_room_for(part->iov_base);
        if (part->iov_len > room) {
            return (struct cut){.part = part, .room = room, .bytes = bytes + room};
        }
        bytes = min_size(bytes + part->iov_len, SSIZE_MAX);
    }
    return (struct cut){.bytes = bytes};
}

static ssize_t make_call(const struct transfer *transfer, enum use use, struct iovec *parts,
                         int count) {
    bool receives = use == USE_RECEIVE;
    int descriptor = transfer->descriptor;
    switch (transfer->route) {
    case ROUTE_PLAIN:
        return (receives ? NEXT(readv) : NEXT(writev))(descriptor, parts, count);
    case ROUTE_AT_OFFSET:
        return (receives ? NEXT(preadv) : NEXT(pwritev))(descriptor, parts, count,
                                                         transfer->offset);
    case ROUTE_WITH_FLAGS:
        return (receives ? NEXT(preadv2) : NEXT(pwritev2))(descriptor, parts, count,
                                                           transfer->offset, transfer->flags);
    default:
        transfer->message->msg_iov = parts;
        transfer->message->msg_iovlen = (size_t)count;
        return receives ? NEXT(recvmsg)(descriptor, transfer->message, transfer->flags)
                        : NEXT(sendmsg)(descriptor, transfer->message, transfer->flags);
    }
}

ssize_t transfer_first(const struct transfer *transfer, enum use use, size_t bytes) {
    struct iovec few[PARTS_ON_STACK];
    size_t copy_bytes = transfer->part_count * sizeof few[0];
    struct iovec *parts = copy_bytes <= sizeof few ? few : scratch_map(copy_bytes);
    if (parts == NULL) {
        return -1;
    }
    size_t count = 0;
    for (; count < transfer->part_count && bytes != 0; count++) {
        parts[count] = transfer->parts[count];
        parts[count].iov_len = min_size(parts[count].iov_len, bytes);
        bytes -= parts[count].iov_len;
    }
    struct transfer cut = *transfer;
    cut.parts = parts;
    cut.part_count = count;
    ssize_t result = RESUMED_ON(cut.descriptor, use, make_call(&cut, use, parts, (int)count),
                                transfer_rest(&cut, use, done));
    if (parts != few) {
        scratch_unmap(parts, copy_bytes);
    }
    return result;
}

ssize_t transfer_within_room(const struct transfer *transfer, enum use use) {
    size_t parts_bytes = transfer->part_count * sizeof(struct iovec);
    if (!has_room(transfer->call, USE_SEND, transfer->parts, parts_bytes)) {
        return fail_cancellably();
    }
    struct cut cut = find_cut(transfer);
    if (cut.part == NULL) { // another thread has changed a part since the first look
        return transfer_first(transfer, use, cut.bytes);
    }
    return use == USE_RECEIVE ? transfer_receive(transfer, cut) : transfer_send(transfer, cut);
}
