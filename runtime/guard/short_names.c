// Functions that give a short string. Where the room may be too small, it is made on the stack.
#include "guard/arguments.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_NAME = LOGIN_NAME_MAX + 1, // the longest of a user, a host, a terminal and an address
    LONGEST_DATE = 26,                 // asctime_r fails on a longer one
};

// What the function wrote is found by comparison, since some write even when they fail, and some
// leave a cut name without its terminator.
struct draft {
    char text[LONGEST_NAME];
};

static const char UNWRITTEN = '\377'; // in no UTF-8 text

static size_t draft_start(struct draft *draft, size_t limit) {
    memset(draft->text, UNWRITTEN, sizeof draft->text);
    return min_size(limit, sizeof draft->text);
}

static bool draft_deliver(struct call call, const struct draft *draft, char *to, size_t room,
                          int too_small) {
    size_t bytes = sizeof draft->text;
    while (bytes != 0 && draft->text[bytes - 1] == UNWRITTEN) {
        bytes--;
    }
    bytes = min_size(bytes, strnlen(draft->text, bytes) + 1);
    bool fits = deliver_if_room(to, room, draft->text, bytes);
    if (!fits) {
        refuse_string(call, to, room, bytes, too_small);
    }
    return fits;
}

// The body of a function whose arguments include `to` and `limit`.
#define CHECKED_NAME(name, room_of, too_small, failure, ...) \
    size_t room = room_of(to);                               \
    if (LIKELY(limit <= room || room >= LONGEST_NAME)) {     \
        limit = min_size(limit, room);                       \
        return NEXT(name)(__VA_ARGS__);                      \
    }                                                        \
    struct draft draft;                                      \
    char *given = to;                                        \
    to = draft.text;                                         \
    limit = draft_start(&draft, limit);                      \
    __auto_type result = NEXT(name)(__VA_ARGS__);            \
    return draft_deliver(CALL(#name), &draft, given, room, too_small) ? result : (failure)

#define GUARD_NAME(name, too_small, failure)                             \
    FAST_PATH int checked_##name(char *to, size_t limit) {               \
        CHECKED_NAME(name, room_for, too_small, failure, to, limit);     \
    }                                                                    \
    GUARDED(int, name, char *to, size_t limit) {                         \
        return checked_##name(to, limit);                                \
    }                                                                    \
    GUARDED(int, __##name##_chk, char *to, size_t limit, size_t known) { \
        return checked_##name(to, KNOWN_BYTES(#name, to, limit, known)); \
    }

#define GUARD_TERMINAL_NAME(name)                                                        \
    FAST_PATH int checked_##name(int descriptor, char *to, size_t limit) {               \
        CHECKED_NAME(name, heap_room_for, ERANGE, errno, descriptor, to, limit);         \
    }                                                                                    \
    GUARDED(int, name, int descriptor, char *to, size_t limit) {                         \
        return checked_##name(descriptor, to, limit);                                    \
    }                                                                                    \
    GUARDED(int, __##name##_chk, int descriptor, char *to, size_t limit, size_t known) { \
        return checked_##name(descriptor, to, KNOWN_BYTES(#name, to, limit, known));     \
    }

GUARD_NAME(gethostname, ENAMETOOLONG, -1)
GUARD_NAME(getdomainname, EINVAL, -1)
GUARD_NAME(getlogin_r, ERANGE, errno)
GUARD_TERMINAL_NAME(ttyname_r)
GUARD_TERMINAL_NAME(ptsname_r)

GUARDED(const char *, inet_ntop, int family, const void *address, char *to, socklen_t limit) {
    size_t address_bytes = family == AF_INET6  ? sizeof(struct in6_addr)
                           : family == AF_INET ? sizeof(struct in_addr)
                                               : 0;
    if (!has_room(CALL("inet_ntop"), USE_READ, address, address_bytes)) {
        errno = EFAULT;
        return NULL;
    }
    size_t room = room_for(to);
    if (LIKELY(limit <= room)) {
        return NEXT(inet_ntop)(family, address, to, limit);
    }
    struct draft draft;
    limit = (socklen_t)draft_start(&draft, limit);
    bool is_made = NEXT(inet_ntop)(family, address, draft.text, limit) != NULL;
    return is_made && draft_deliver(CALL("inet_ntop"), &draft, to, room, ENOSPC) ? to : NULL;
}

#define GUARD_DATE(name, time_type)                                                            \
    GUARDED(char *, name, const time_type *time, char *to) {                                   \
        size_t room = room_for(to);                                                            \
        if (LIKELY(room >= LONGEST_DATE)) {                                                    \
            return NEXT(name)(time, to);                                                       \
        }                                                                                      \
        struct draft draft;                                                                    \
        draft_start(&draft, LONGEST_DATE);                                                     \
        bool is_made = NEXT(name)(time, draft.text) != NULL;                                   \
        return draft_deliver(CALL(#name), &draft, to, room, EOVERFLOW) && is_made ? to : NULL; \
    }

GUARD_DATE(asctime_r, struct tm) // NOLINT(bugprone-unsafe-functions): that is why
GUARD_DATE(ctime_r, time_t)

// It cuts and terminates by itself, and gives the whole size.
FAST_PATH size_t checked_confstr(int name, char *to, size_t limit) {
    size_t room = heap_room_for(to);
    if (UNLIKELY(limit > room)) {
        size_t bytes = min_size(NEXT(confstr)(name, NULL, 0), limit);
        if (bytes > room) {
            report_overreach(CALL("confstr"), USE_WRITE, to, bytes);
            if (room == 0) {
                errno = EFAULT;
                return 0;
            }
        }
    }
    return NEXT(confstr)(name, to, min_size(limit, room));
}

GUARDED(size_t, confstr, int name, char *to, size_t limit) {
    return checked_confstr(name, to, limit);
}

GUARDED(size_t, __confstr_chk, int name, char *to, size_t limit, size_t known) {
    return checked_confstr(name, to, KNOWN_BYTES("confstr", to, limit, known));
}
