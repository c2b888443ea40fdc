// System calls that fill an array: groups, descriptors that are ready, and random bytes.
#include "guard/arguments.h"
#include "guard/wait.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_ENTROPY = 256 }; // getentropy refuses more

// A part of the groups would pass for all of them, so there is no short count.
FAST_PATH int checked_getgroups(int limit, gid_t *groups) {
    size_t room = heap_room_for(groups);
    if (LIKELY(limit <= 0 || (size_t)limit <= room / sizeof *groups)) {
        return NEXT(getgroups)(limit, groups);
    }
    int count = NEXT(getgroups)(0, NULL);
    if (count <= 0 || count > limit) {
        return count > limit ? fail_with(EINVAL) : count;
    }
    if (!has_room(CALL("getgroups"), USE_RECEIVE, groups, (size_t)count * sizeof *groups)) {
        return fail_with(room != 0 ? EINVAL : EFAULT);
    }
    return NEXT(getgroups)(count, groups);
}

GUARDED(int, getgroups, int limit, gid_t *groups) {
    return checked_getgroups(limit, groups);
}

GUARDED(int, __getgroups_chk, int limit, gid_t *groups, size_t known) {
    if (limit > 0) {
        limit = (int)known_count(CALL("getgroups"), groups, (size_t)limit, known / sizeof *groups,
                                 sizeof *groups);
        if (limit == 0) {
            return fail_with(EINVAL); // 0 would ask for the count
        }
    }
    return checked_getgroups(limit, groups);
}

// Cuts `count` to the entries that have room. False if there were some and none is left.
FAST_PATH bool fit_entries(struct call call, struct pollfd *entries, nfds_t *count, size_t known) {
    nfds_t given = *count;
    if (known != UNLIMITED) {
        *count = known_count(call, entries, given, known / sizeof *entries, sizeof *entries);
    }
    size_t bytes = (unsigned)*count * sizeof *entries; // the kernel takes an unsigned int
    if (!has_room(call, USE_RECEIVE, entries, bytes)) {
        *count = heap_room_for(entries) / sizeof *entries;
    }
    return *count != 0 || given == 0;
}

#define CHECKED_POLL(name, known, is_timed, mask, ...)                           \
    (fit_entries(CALL(#name), entries, &count, known)                            \
         ? RESUMED_WAIT(is_timed, mask, NEXT(name)(entries, count, __VA_ARGS__)) \
         : fail_cancellably())

GUARDED(int, poll, struct pollfd *entries, nfds_t count, int timeout) {
    return CHECKED_POLL(poll, UNLIMITED, timeout > 0, NULL, MILLISECONDS_LEFT(timeout));
}

GUARDED(int, __poll_chk, struct pollfd *entries, nfds_t count, int timeout, size_t known) {
    return CHECKED_POLL(poll, known, timeout > 0, NULL, MILLISECONDS_LEFT(timeout));
}

GUARDED(int, ppoll, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask) {
    return CHECKED_POLL(ppoll, UNLIMITED, timeout != NULL, mask, TIME_LEFT(timeout), mask);
}

GUARDED(int, __ppoll_chk, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask, size_t known) {
    return CHECKED_POLL(ppoll, known, timeout != NULL, mask, TIME_LEFT(timeout), mask);
}

// Events that have no room wait for the next call. With no room for even one, the kernel gets NULL,
// and objects only if it has an event.
#define CHECKED_EPOLL(name, mask, ...)                                                             \
    size_t fitting = heap_room_for(events) / sizeof *events;                                       \
    if (LIKELY(fitting != 0) || limit <= 0) {                                                      \
        limit = limit > 0 ? (int)min_size((size_t)limit, fitting) : limit;                         \
        return RESUMED_WAIT(timeout > 0, mask,                                                     \
                            NEXT(name)(descriptor, events, limit, __VA_ARGS__));                   \
    }                                                                                              \
    struct epoll_event *volatile nowhere = NULL;                                                   \
    int result = RESUMED_WAIT(timeout > 0, mask, NEXT(name)(descriptor, nowhere, 1, __VA_ARGS__)); \
    if (result < 0 && errno == EFAULT) {                                                           \
        report_runaway(CALL(#name), USE_RECEIVE, events, sizeof *events);                          \
    }                                                                                              \
    return result

GUARDED(int, epoll_wait, int descriptor, struct epoll_event *events, int limit, int timeout) {
    CHECKED_EPOLL(epoll_wait, NULL, MILLISECONDS_LEFT(timeout));
}

GUARDED(int, epoll_pwait, int descriptor, struct epoll_event *events, int limit, int timeout,
        const sigset_t *mask) {
    CHECKED_EPOLL(epoll_pwait, mask, MILLISECONDS_LEFT(timeout), mask);
}

GUARDED(ssize_t, getrandom, void *to, size_t bytes, unsigned flags) {
    if (!has_room(CALL("getrandom"), USE_RECEIVE, to, bytes)) {
        bytes = heap_room_for(to);
        if (bytes == 0) {
            return fail_cancellably();
        }
    }
    for (size_t done = 0;;) { // a stop cuts a long request short
        interruption_forget();
        ssize_t more = NEXT(getrandom)((char *)to + done, bytes - done, flags);
        bool is_stopped = interruption_take(more);
        done += more > 0 ? (size_t)more : 0;
        if (!is_stopped || done == bytes) {
            return done != 0 ? (ssize_t)done : more;
        }
    }
}

// It has no short count, and a key that is shorter than the program thinks must not pass.
GUARDED(int, getentropy, void *to, size_t bytes) {
    if (bytes <= MOST_ENTROPY && !has_room(CALL("getentropy"), USE_RECEIVE, to, bytes)) {
        NEXT(getentropy)(to, min_size(bytes, heap_room_for(to)));
        return fail_with(EFAULT);
    }
    return NEXT(getentropy)(to, bytes);
}

GUARDED(void, arc4random_buf, void *to, size_t bytes) {
    size_t room = room_for(to);
    if (UNLIKELY(bytes > room)) {
        report_overreach(CALL("arc4random_buf"), USE_WRITE, to, bytes);
        bytes = room;
    }
    NEXT_ONCE(guarded_arc4random_buf, next_function("arc4random_buf"))(to, bytes);
}
ONLY_IN_VERSION(arc4random_buf, "GLIBC_2.36");
