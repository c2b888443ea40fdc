#include "guard/wait_sockets.h"

#include "guard/descriptor.h"

#include <poll.h>
#include <unistd.h>

// The events, or 0 with errno. A `timeout` of zero is none.
static int await_events(int descriptor, enum use use, struct timespec timeout, uint64_t start) {
    struct pollfd entry = {.fd = descriptor, .events = use == USE_RECEIVE ? POLLIN : POLLOUT};
    bool is_timed = timeout.tv_sec != 0 || timeout.tv_nsec != 0;
    int count;
    do {
        struct timespec left = wait_time_left(timeout, wait_elapsed_since(start));
        interruption_forget();
        count = NEXT(ppoll)(&entry, 1, is_timed ? &left : NULL, NULL);
    } while (interruption_take(count < 0 ? count : 0));
    if (count == 0) {
        errno = EAGAIN;
    }
    return count > 0 ? entry.revents : 0;
}

static struct timespec timeout_of(int descriptor, enum use use) {
    return descriptor_timeout(descriptor, use == USE_RECEIVE ? SO_RCVTIMEO : SO_SNDTIMEO);
}

bool socket_await(int descriptor, enum use use, uint64_t *start) {
    struct timespec timeout = timeout_of(descriptor, use);
    if (timeout.tv_sec == 0 && timeout.tv_nsec == 0) {
        return true;
    }
    *start = *start != 0 ? *start : wait_start();
    struct timespec left = wait_time_left(timeout, wait_elapsed_since(*start));
    int events = await_events(descriptor, use, timeout, *start);
    // A Unix socket that waits to connect counts as ready, and as hung up.
    if ((events & POLLHUP) && !(events & POLLERR) && use == USE_SEND && left.tv_sec == 0 &&
        left.tv_nsec == 0) {
        errno = EAGAIN;
        return false;
    }
    return events != 0;
}

// Whether the call moves all its bytes unless a signal comes, and is the same when made in parts.
static bool would_go_on(const struct transfer *transfer, enum use use) {
    int descriptor = transfer->descriptor;
    int flags = transfer->route == ROUTE_MESSAGE ? transfer->flags : 0;
    if (transfer_is_at_offset(transfer) || (flags & (MSG_DONTWAIT | MSG_OOB | MSG_ZEROCOPY)) ||
        (transfer->route == ROUTE_WITH_FLAGS && (transfer->flags & RWF_NOWAIT))) {
        return false;
    }
    enum source source = descriptor_source(descriptor);
    if (source == SOURCE_FILE) {
        return descriptor_is_device(descriptor); // /dev/urandom or /dev/zero
    }
    if (!descriptor_blocks(descriptor)) {
        return false;
    }
    if (use == USE_SEND) {
        return source == SOURCE_PIPE || source == SOURCE_STREAM ||
               (source == SOURCE_DEVICE && descriptor_is_terminal(descriptor));
    }
    // The size of the buffer for control data is lost by now, and descriptors could be lost too.
    return source == SOURCE_STREAM &&
           (flags & (MSG_WAITALL | MSG_PEEK | MSG_ERRQUEUE)) == MSG_WAITALL &&
           (transfer->message == NULL || transfer->message->msg_control == NULL);
}

// What is left of the first part that is not done. Empty if all are.
static struct iovec next_part(const struct transfer *transfer, size_t done) {
    for (size_t index = 0; index < transfer->part_count; index++) {
        struct iovec part = transfer->parts[index];
        if (done < part.iov_len) {
            return (struct iovec){(char *)part.iov_base + done, part.iov_len - done};
        }
        done -= part.iov_len;
    }
    return (struct iovec){0};
}

// An error must stay for the program's next call, as it does when the kernel has a count to give.
static bool awaits_progress(int descriptor, enum use use) {
    int events = await_events(descriptor, use, timeout_of(descriptor, use), wait_start());
    return events != 0 && !(events & (use == USE_SEND ? POLLERR | POLLHUP : POLLERR));
}

static ssize_t move_part(const struct transfer *transfer, enum use use, struct iovec part) {
    int descriptor = transfer->descriptor;
    int flags = transfer->flags & ~MSG_FASTOPEN;
    if (transfer->route != ROUTE_MESSAGE) {
        return use == USE_SEND ? NEXT(write)(descriptor, part.iov_base, part.iov_len)
                               : NEXT(read)(descriptor, part.iov_base, part.iov_len);
    }
    return use == USE_SEND ? NEXT(send)(descriptor, part.iov_base, part.iov_len, flags)
                           : NEXT(recv)(descriptor, part.iov_base, part.iov_len, flags);
}

ssize_t transfer_rest(const struct transfer *transfer, enum use use, ssize_t done) {
    struct iovec part = next_part(transfer, (size_t)done);
    int error = errno;
    bool goes_on = part.iov_len != 0 && would_go_on(transfer, use);
    while (goes_on && part.iov_len != 0 && awaits_progress(transfer->descriptor, use)) {
        interruption_forget();
        ssize_t more = move_part(transfer, use, part);
        goes_on = interruption_take(more) || more == (ssize_t)part.iov_len;
        done += more > 0 ? more : 0;
        part = next_part(transfer, (size_t)done);
    }
    errno = error;
    return done;
}

GUARDED(int, accept, int descriptor, struct sockaddr *name, socklen_t *length) {
    return RESUMED_ON(descriptor, USE_RECEIVE, NEXT(accept)(descriptor, name, length), done);
}

GUARDED(int, accept4, int descriptor, struct sockaddr *name, socklen_t *length, int flags) {
    return RESUMED_ON(descriptor, USE_RECEIVE, NEXT(accept4)(descriptor, name, length, flags),
                      done);
}

GUARDED(int, connect, int descriptor, const struct sockaddr *name, socklen_t length) {
    uint64_t start = socket_wait_start();
    for (;;) {
        interruption_forget();
        int result = NEXT(connect)(descriptor, name, length);
        if (!interruption_take(result)) {
            return result;
        }
        if (!socket_await(descriptor, USE_SEND, &start)) {
            bool is_under_way = errno == EAGAIN && name->sa_family != AF_UNIX;
            return is_under_way ? fail_with(EINPROGRESS) : -1;
        }
    }
}
