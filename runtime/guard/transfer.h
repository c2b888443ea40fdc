// One form for every read, write, recv and send that was given more length than it has room.
#pragma once

#include "guard/arguments.h"

#include <sys/socket.h>
#include <sys/uio.h>

// Which family makes the call: readv, preadv, preadv2 or recvmsg, and their opposites.
enum route { ROUTE_PLAIN, ROUTE_AT_OFFSET, ROUTE_WITH_FLAGS, ROUTE_MESSAGE };

struct transfer {
    struct call call;
    enum route route;
    int descriptor;
    const struct iovec *parts;
    size_t part_count;
    off_t offset;           // of ROUTE_AT_OFFSET and ROUTE_WITH_FLAGS
    int flags;              // RWF_ with ROUTE_WITH_FLAGS, MSG_ with ROUTE_MESSAGE
    struct msghdr *message; // of ROUTE_MESSAGE: a copy, whose own parts are ignored
};

// Where the room ends: in the first part that is longer than its room.
struct cut {
    const struct iovec *part; // NULL if there is none
    size_t room;              // of that part
    size_t bytes;             // in the parts before it, plus `room`
};

// O_DIRECT takes multiples of the device's sector, which is one of these.
enum { SMALL_SECTOR = 512, LARGE_SECTOR = 4096 };

// Whether the call may go to the kernel as it is: all has room, or the kernel will refuse it.
bool vector_passes(const struct iovec *parts, size_t count, uintptr_t *proven_page);

// Makes the call on the first `bytes` of the parts, or on all of them.
ssize_t transfer_first(const struct transfer *transfer, enum use use, size_t bytes);

// Whether the transfer has an offset of its own, and so leaves the file's position alone.
static inline bool transfer_is_at_offset(const struct transfer *transfer) {
    return transfer->route == ROUTE_AT_OFFSET ||
           (transfer->route == ROUTE_WITH_FLAGS && transfer->offset != -1);
}

// Does the part that has room, reports, and gives the call's result. `use` is USE_RECEIVE or
// USE_SEND.
ssize_t transfer_within_room(const struct transfer *transfer, enum use use);
// Its two directions.
ssize_t transfer_receive(const struct transfer *transfer, struct cut cut);
ssize_t transfer_send(const struct transfer *transfer, struct cut cut);
