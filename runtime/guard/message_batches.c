// recvmmsg and sendmmsg. A batch that has too little room anywhere goes one message at a time.
#include "guard/descriptor.h"
#include "guard/message.h"
#include "guard/wait_sockets.h"

#include <limits.h>
#include <time.h>

static SLOW_PATH bool batch_passes(const struct mmsghdr *batch, size_t count) {
    uintptr_t proven_page = 0;
    if (!setting(OPTION_CHECK_LIBC)) {
        return true;
    }
    if (!can_inspect(batch, count * sizeof *batch, &proven_page)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!message_passes(&batch[i].msg_hdr, &proven_page)) {
            return false;
        }
    }
    return true;
}

// As in the kernel, an error counts only if it came first.
static int batch_result(unsigned done, int error_before) {
    if (done == 0) {
        return -1;
    }
    errno = error_before;
    return (int)done;
}

static __int128 nanoseconds_of(struct timespec time) {
    return (__int128)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

static __int128 now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return nanoseconds_of(time);
}

// Takes the time since `*since` off `timeout`, and gives whether any is left.
static bool count_down(struct timespec *timeout, __int128 *since) {
    int64_t passed = (int64_t)(now() - *since);
    *since += passed;
    timeout->tv_sec -= passed / NANOSECONDS_PER_SECOND;
    timeout->tv_nsec -= passed % NANOSECONDS_PER_SECOND;
    if (timeout->tv_nsec < 0) {
        timeout->tv_nsec += NANOSECONDS_PER_SECOND;
        timeout->tv_sec--;
    }
    if (timeout->tv_sec < 0) {
        *timeout = (struct timespec){0};
    }
    return nanoseconds_of(*timeout) != 0;
}

// A count past the array is a violation only when there is a message for the missing entry.
static ssize_t receive_entry(struct call call, int descriptor, struct mmsghdr *batch, size_t index,
                             int flags) {
    size_t bytes = (index + 1) * sizeof *batch;
    if (bytes <= heap_room_for(batch)) {
        return message_receive(call, descriptor, &batch[index].msg_hdr, flags);
    }
    ssize_t seen = NEXT(recv)(descriptor, &(char){0}, 1, flags | MSG_PEEK);
    if (seen < 0) {
        return -1;
    }
    report_runaway(call, USE_RECEIVE, batch, bytes);
    return fail_with(EFAULT);
}

static SLOW_PATH int receive_each(struct call call, int descriptor, struct mmsghdr *batch,
                                  unsigned count, int flags, struct timespec *timeout) {
    // With no message to take, the kernel judges the descriptor and the timeout alone.
    bool is_refused = NEXT(recvmmsg)(descriptor, batch, 0, flags, timeout) < 0;
    if (is_refused) {
        return -1;
    }
    int error = errno;
    __int128 since = timeout != NULL ? now() : 0;
    unsigned done = 0;
    while (done < count) {
        int waiting = done != 0 && (flags & MSG_WAITFORONE) ? MSG_DONTWAIT : 0;
        ssize_t length =
            receive_entry(call, descriptor, batch, done, (flags & ~MSG_WAITFORONE) | waiting);
        if (length < 0) {
            break;
        }
        struct mmsghdr *entry = &batch[done++];
        entry->msg_len = (unsigned)length;
        if ((timeout != NULL && !count_down(timeout, &since)) ||
            (entry->msg_hdr.msg_flags & MSG_OOB)) {
            break;
        }
    }
    return batch_result(done, error);
}

static bool is_sent_whole(const struct mmsghdr *entry) {
    size_t bytes = 0;
    for (size_t i = 0; i < entry->msg_hdr.msg_iovlen; i++) {
        bytes += entry->msg_hdr.msg_iov[i].iov_len;
    }
    return entry->msg_len == bytes;
}

static SLOW_PATH int send_each(struct call call, int descriptor, struct mmsghdr *batch,
                               unsigned count, int flags) {
    int error = errno;
    unsigned done = 0;
    while (done < count) {
        ssize_t length = has_room(call, USE_SEND, batch, (done + 1) * sizeof *batch)
                             ? message_send(call, descriptor, &batch[done].msg_hdr, flags)
                             : fail_cancellably();
        if (length < 0) {
            break;
        }
        batch[done].msg_len = (unsigned)length;
        if (!is_sent_whole(&batch[done++])) {
            break; // the next message would follow a gap
        }
    }
    return batch_result(done, error);
}

// Some kernels leave their reason for giving up as the socket's next error, which this clears.
static bool has_other_error(int descriptor) {
    enum { KERNELS_RESTART = 512 };
    int error = descriptor_option(descriptor, SO_ERROR);
    return error != 0 && error != EINTR && error != KERNELS_RESTART;
}

static int receive_rest(int descriptor, struct mmsghdr *batch, unsigned count, int flags,
                        struct timespec *timeout, int done) {
    bool waits = !(flags & (MSG_DONTWAIT | MSG_WAITFORONE)) && descriptor_blocks(descriptor);
    if ((unsigned)done == count || !waits || has_other_error(descriptor) ||
        (timeout != NULL && nanoseconds_of(*timeout) == 0)) {
        return done;
    }
    int error = errno;
    int more = receive_each(CALL("recvmmsg"), descriptor, batch + done, count - (unsigned)done,
                            flags, timeout);
    errno = error;
    return more > 0 ? done + more : done;
}

static int send_rest(int descriptor, struct mmsghdr *batch, unsigned count, int flags, int done) {
    struct mmsghdr *last = &batch[done - 1];
    struct transfer transfer = {.route = ROUTE_MESSAGE,
                                .descriptor = descriptor,
                                .parts = last->msg_hdr.msg_iov,
                                .part_count = last->msg_hdr.msg_iovlen,
                                .flags = flags};
    last->msg_len = (unsigned)transfer_rest(&transfer, USE_SEND, last->msg_len);
    if (!is_sent_whole(last)) {
        return done;
    }
    int error = errno;
    int more = send_each(CALL("sendmmsg"), descriptor, batch + done, count - (unsigned)done, flags);
    errno = error;
    return more > 0 ? done + more : done;
}

GUARDED(int, recvmmsg, int descriptor, struct mmsghdr *batch, unsigned count, int flags,
        struct timespec *timeout) {
    if (!has_room(CALL("recvmmsg"), USE_RECEIVE, timeout, sizeof *timeout)) {
        return fail_cancellably();
    }
    return batch_passes(batch, count)
               ? RESUMED_ON(descriptor, USE_RECEIVE,
                            NEXT(recvmmsg)(descriptor, batch, count, flags, timeout),
                            receive_rest(descriptor, batch, count, flags, timeout, done))
               : receive_each(CALL("recvmmsg"), descriptor, batch, count, flags, timeout);
}

GUARDED(int, sendmmsg, int descriptor, struct mmsghdr *batch, unsigned count, int flags) {
    unsigned taken = (unsigned)min_size(count, IOV_MAX); // the kernel's own limit
    return batch_passes(batch, taken)
               ? RESUMED_ON(descriptor, USE_SEND, NEXT(sendmmsg)(descriptor, batch, count, flags),
                            send_rest(descriptor, batch, taken, flags, done))
               : send_each(CALL("sendmmsg"), descriptor, batch, taken, flags);
}
