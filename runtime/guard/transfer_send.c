// Output with too little room: a short count. The kernel would have read it all, so it is reported.
#include "guard/descriptor.h"
#include "guard/transfer.h"

static ssize_t send_whole_sectors(const struct transfer *transfer, size_t bytes) {
    ssize_t result = fail_with(EINVAL);
    if (bytes >= SMALL_SECTOR) {
        result = transfer_first(transfer, USE_SEND, round_down(bytes, SMALL_SECTOR));
    }
    if (result < 0 && errno == EINVAL && bytes >= LARGE_SECTOR) {
        result = transfer_first(transfer, USE_SEND, round_down(bytes, LARGE_SECTOR));
    }
    return result;
}

ssize_t transfer_send(const struct transfer *transfer, struct cut cut) {
    report_overreach(transfer->call, USE_SEND, cut.part->iov_base, cut.part->iov_len);
    // The receiver would take a part of a datagram for a whole one.
    if (cut.bytes == 0 || descriptor_is_datagram(transfer->descriptor)) {
        return fail_cancellably();
    }
    int error = errno;
    ssize_t result = transfer_first(transfer, USE_SEND, cut.bytes);
    if (result < 0 && errno == EINVAL && descriptor_is_direct(transfer->descriptor)) {
        result = send_whole_sectors(transfer, cut.bytes);
    }
    if (result >= 0) {
        errno = error;
    } else if (errno == EINVAL) {
        errno = EFAULT; // it takes whole sectors or records, and not one has room
    }
    return result;
}
