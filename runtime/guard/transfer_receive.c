// Input with too little room. It takes what fits, and is a violation only if the full length would
// have taken more.
#include "guard/descriptor.h"
#include "guard/transfer.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct outcome {
    ssize_t result;
    bool overflows;
};

static const struct outcome NOTHING_FITS = {.result = -1, .overflows = true};

static off_t offset_after(const struct transfer *transfer, size_t taken) {
    return transfer_is_at_offset(transfer) ? transfer->offset + (off_t)taken
                                           : descriptor_position(transfer->descriptor);
}

static ssize_t receive_elsewhere(struct transfer transfer, void *buffer, size_t bytes) {
    transfer.parts = &(struct iovec){buffer, bytes};
    transfer.part_count = 1;
    return transfer_first(&transfer, USE_RECEIVE, bytes);
}

// Waits as the call itself would, and takes nothing unless it is the end or an empty datagram.
static struct outcome from_socket_without_room(const struct transfer *transfer) {
    char byte;
    struct transfer look = *transfer;
    look.flags = (look.flags & ~MSG_WAITALL) | MSG_PEEK;
    look.message = &(struct msghdr){0};
    ssize_t seen = receive_elsewhere(look, &byte, 1);
    if (seen > 0) {
        return NOTHING_FITS;
    }
    return (struct outcome){.result = seen < 0 ? -1 : transfer_first(transfer, USE_RECEIVE, 0)};
}

// With MSG_TRUNC, TCP drops its input and leaves the buffer alone.
static bool discards(const struct transfer *transfer, enum source source) {
    if (source != SOURCE_STREAM || (transfer->flags & (MSG_TRUNC | MSG_ERRQUEUE)) != MSG_TRUNC) {
        return false;
    }
    int protocol = descriptor_option(transfer->descriptor, SO_PROTOCOL);
    return protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
}

static struct outcome from_socket(struct transfer transfer, enum source source, size_t room) {
    struct msghdr plain = {0};
    if (transfer.route != ROUTE_MESSAGE) { // only recvmsg tells of a datagram's lost end
        transfer.route = ROUTE_MESSAGE;
        transfer.flags = transfer.flags & RWF_NOWAIT ? MSG_DONTWAIT : 0;
        transfer.message = &plain;
    }
    if (discards(&transfer, source)) {
        return (struct outcome){.result = transfer_first(&transfer, USE_RECEIVE, SIZE_MAX)};
    }
    bool is_queued = !(transfer.flags & (MSG_OOB | MSG_ERRQUEUE));
    if (room == 0 && is_queued) {
        return from_socket_without_room(&transfer);
    }
    ssize_t result = transfer_first(&transfer, USE_RECEIVE, room);
    if (result < 0 || (size_t)result < room) {
        return (struct outcome){.result = result};
    }
    bool overflows = transfer.message->msg_flags & MSG_TRUNC;
    if (source == SOURCE_STREAM && is_queued) {
        size_t left_queued = transfer.flags & MSG_PEEK ? room : 0;
        overflows = descriptor_holds_more_than(transfer.descriptor, left_queued);
    }
    // Not the datagram's length, even with MSG_TRUNC: the program would look for that many bytes.
    return room == 0 && overflows ? NOTHING_FITS : (struct outcome){(ssize_t)room, overflows};
}

// The kernel waits, fails or finds the end as it would have, and objects to NULL only when it has
// input. A device or an event queue would lose that input, so those are asked first.
static struct outcome without_room(const struct transfer *transfer, enum source source) {
    if (source >= SOURCE_DEVICE && descriptor_holds_more_than(transfer->descriptor, 0)) {
        return NOTHING_FITS;
    }
    ssize_t result = receive_elsewhere(*transfer, NULL, NULL_PAGE_BYTES);
    return (struct outcome){result, result < 0 && errno == EFAULT};
}

static void scatter(const struct iovec *part, const char *from, size_t bytes) {
    for (; bytes != 0; part++) {
        size_t count = min_size(part->iov_len, bytes);
        memcpy(part->iov_base, from, count);
        from += count;
        bytes -= count;
    }
}

// The room is no multiple of the sector. The file's last bytes may still fit, so whole sectors are
// read aside. Any other count is whole sectors too, or the next read would be refused.
static struct outcome from_direct_file(const struct transfer *transfer, struct cut cut) {
    struct transfer aside = *transfer;
    aside.route = transfer->route == ROUTE_PLAIN ? ROUTE_AT_OFFSET : transfer->route;
    aside.offset = offset_after(transfer, 0);
    // Whatever was wrong with the program's own address or length stays wrong.
    size_t skew = (uintptr_t)cut.part->iov_base % LARGE_SECTOR;
    size_t bytes = round_up(cut.bytes + 1, LARGE_SECTOR) + cut.part->iov_len % SMALL_SECTOR;
    char *scratch = scratch_map(skew + bytes);
    if (scratch == NULL) {
        return (struct outcome){.result = -1};
    }
    struct outcome outcome = {.result = receive_elsewhere(aside, scratch + skew, bytes)};
    if (outcome.result > (ssize_t)cut.bytes) {
        size_t whole =
            round_down(cut.bytes, cut.bytes < LARGE_SECTOR ? SMALL_SECTOR : LARGE_SECTOR);
        outcome = whole == 0 ? NOTHING_FITS : (struct outcome){(ssize_t)whole, true};
    }
    if (outcome.result > 0) {
        scatter(transfer->parts, scratch + skew, (size_t)outcome.result);
        if (!transfer_is_at_offset(transfer)) {
            NEXT(lseek)(transfer->descriptor, outcome.result, SEEK_CUR);
        }
    }
    scratch_unmap(scratch, skew + bytes);
    return outcome;
}

// After a read that filled the room.
static bool would_take_more(const struct transfer *transfer, enum source source, struct cut cut) {
    int descriptor = transfer->descriptor;
    if (source == SOURCE_FILE) {
        return descriptor_has_byte_at(descriptor, offset_after(transfer, cut.bytes));
    }
    // eventfd and timerfd give one counter whatever the length, and the others only whole records.
    size_t record = min_size(cut.bytes, sizeof(struct signalfd_siginfo));
    if (source == SOURCE_EVENTS &&
        (record == sizeof(uint64_t) || cut.part->iov_len - cut.room < record)) {
        return false;
    }
    if (source == SOURCE_DEVICE && cut.room != 0 &&
        ((const char *)cut.part->iov_base)[cut.room - 1] == '\n' &&
        descriptor_gives_lines(descriptor)) {
        return false;
    }
    return descriptor_holds_more_than(descriptor, 0);
}

static struct outcome receive_cut(const struct transfer *transfer, struct cut cut) {
    enum source source = descriptor_source(transfer->descriptor);
    if ((source == SOURCE_STREAM || source == SOURCE_DATAGRAM) &&
        !transfer_is_at_offset(transfer)) {
        return from_socket(*transfer, source, cut.bytes);
    }
    if (cut.bytes == 0 && transfer->route != ROUTE_MESSAGE) {
        return without_room(transfer, source);
    }
    ssize_t result = transfer_first(transfer, USE_RECEIVE, cut.bytes);
    if (result < 0 && errno == EINVAL) {
        if (source >= SOURCE_DEVICE) { // the next record is longer than the room
            return without_room(transfer, source);
        }
        if (source == SOURCE_FILE && descriptor_is_direct(transfer->descriptor)) {
            return from_direct_file(transfer, cut);
        }
    }
    return (struct outcome){result,
                            result == (ssize_t)cut.bytes && would_take_more(transfer, source, cut)};
}

ssize_t transfer_receive(const struct transfer *transfer, struct cut cut) {
    int error = errno;
    struct outcome outcome = receive_cut(transfer, cut);
    if (outcome.overflows) {
        report_overreach(transfer->call, USE_RECEIVE, cut.part->iov_base, cut.part->iov_len);
    }
    if (outcome.result >= 0) {
        errno = error;
        return outcome.result;
    }
    return outcome.overflows ? fail_cancellably() : -1;
}
