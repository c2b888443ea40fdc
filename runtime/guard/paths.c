// Functions that give a path. Where the room may be too small, the path is made elsewhere first.
#include "guard/arguments.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_DIRECTORY = 1 << 20 }; // getcwd, unlike the kernel, goes on past PATH_MAX

// Takes `path`, which is scratch, and gives whether it had room.
static bool deliver_path(struct call call, char *to, size_t room, char *path, size_t scratch_bytes,
                         int too_small) {
    size_t bytes = strlen(path) + 1;
    bool fits = deliver_if_room(to, room, path, bytes);
    scratch_unmap(path, scratch_bytes);
    if (!fits) {
        refuse_string(call, to, room, bytes, too_small);
    }
    return fits;
}

static SLOW_PATH char *cut_getcwd(struct call call, char *to, size_t limit, size_t room) {
    int error = errno;
    bool fits = room != 0 && NEXT(getcwd)(to, room) != NULL;
    if (fits) {
        return to;
    }
    errno = error;
    limit = min_size(limit, LONGEST_DIRECTORY);
    char *path = scratch_map(limit);
    if (path == NULL) {
        return NULL;
    }
    bool is_found = NEXT(getcwd)(path, limit) != NULL;
    if (!is_found) {
        scratch_unmap(path, limit);
        return NULL;
    }
    return deliver_path(call, to, room, path, limit, ERANGE) ? to : NULL;
}

FAST_PATH char *checked_getcwd(struct call call, char *to, size_t limit) {
    size_t room = heap_room_for(to);
    return LIKELY(limit <= room) ? NEXT(getcwd)(to, limit) : cut_getcwd(call, to, limit, room);
}

GUARDED(char *, getcwd, char *to, size_t limit) {
    return checked_getcwd(CALL("getcwd"), to, limit);
}

GUARDED(char *, __getcwd_chk, char *to, size_t limit, size_t known) {
    return checked_getcwd(CALL("getcwd"), to, KNOWN_BYTES("getcwd", to, limit, known));
}

GUARDED(char *, getwd, char *to) {
    size_t room = heap_room_for(to);
    return room >= PATH_MAX ? NEXT_ONCE(guarded_getwd, next_function("getwd"))(to)
                            : cut_getcwd(CALL("getwd"), to, PATH_MAX, room);
}

GUARDED(char *, __getwd_chk, char *to, size_t known) {
    char *result = checked_getcwd(CALL("getwd"), to, known);
    if (result == NULL && errno == ERANGE && known <= heap_room_for(to)) {
        refuse_fortified(to, known + 1, known, NARROW, CALL("getwd"));
    }
    return result;
}

static SLOW_PATH ssize_t cut_readlink(struct call call, int directory, const char *link, char *to,
                                      size_t limit, size_t room) {
    if ((int)limit <= 0) {
        return fail_with(EINVAL); // the kernel takes the limit as an int
    }
    limit = min_size((size_t)(int)limit, PATH_MAX);
    char *target = scratch_map(limit);
    if (target == NULL) {
        return -1;
    }
    ssize_t length = NEXT(readlinkat)(directory, link, target, limit);
    size_t bytes = length < 0 ? 0 : (size_t)length;
    memcpy(to, target, min_size(bytes, room));
    scratch_unmap(target, limit);
    if (bytes <= room) {
        return length;
    }
    report_overreach(call, USE_RECEIVE, to, bytes);
    return room != 0 ? (ssize_t)room : fail_with(EFAULT);
}

#define CHECKED_READLINK(name, directory, ...)             \
    size_t room = heap_room_for(to);                       \
    if (!has_end(CALL(#name), USE_SEND, link, NARROW)) {   \
        return fail_with(EFAULT);                          \
    }                                                      \
    return LIKELY(limit <= room) ? NEXT(name)(__VA_ARGS__) \
                                 : cut_readlink(CALL(#name), directory, link, to, limit, room)

GUARDED(ssize_t, readlink, const char *link, char *to, size_t limit) {
    CHECKED_READLINK(readlink, AT_FDCWD, link, to, limit);
}

GUARDED(ssize_t, __readlink_chk, const char *link, char *to, size_t limit, size_t known) {
    limit = KNOWN_BYTES("readlink", to, limit, known);
    CHECKED_READLINK(readlink, AT_FDCWD, link, to, limit);
}

GUARDED(ssize_t, readlinkat, int directory, const char *link, char *to, size_t limit) {
    CHECKED_READLINK(readlinkat, directory, directory, link, to, limit);
}

GUARDED(ssize_t, __readlinkat_chk, int directory, const char *link, char *to, size_t limit,
        size_t known) {
    limit = KNOWN_BYTES("readlinkat", to, limit, known);
    CHECKED_READLINK(readlinkat, directory, directory, link, to, limit);
}

static SLOW_PATH char *cut_realpath(struct call call, const char *name, char *to, size_t room) {
    char *path = scratch_map(PATH_MAX);
    if (path == NULL) {
        return NULL;
    }
    bool is_found = NEXT(realpath)(name, path) != NULL;
    if (path[0] == '\0') { // after most failures, glibc leaves the path as far as it got
        scratch_unmap(path, PATH_MAX);
        return NULL;
    }
    return deliver_path(call, to, room, path, PATH_MAX, ENAMETOOLONG) && is_found ? to : NULL;
}

FAST_PATH char *checked_realpath(const char *name, char *to, size_t known) {
    size_t room = min_size(heap_room_for(to), known);
    if (!has_end(CALL("realpath"), USE_SEND, name, NARROW)) {
        errno = EFAULT;
        return NULL;
    }
    return LIKELY(room >= PATH_MAX) || to == NULL ? NEXT(realpath)(name, to)
                                                  : cut_realpath(CALL("realpath"), name, to, room);
}

GUARDED(char *, realpath, const char *name, char *to) {
    return checked_realpath(name, to, UNLIMITED);
}

GUARDED(char *, __realpath_chk, const char *name, char *to, size_t known) {
    return checked_realpath(name, to, KNOWN_BYTES("realpath", to, PATH_MAX, known));
}

#if defined(HAS_VERSIONS) && defined(__x86_64__)
// The first version never allocates. A name without a version would answer for both.
GUARDED(char *, first_realpath, const char *name, char *to) {
    if (to == NULL) {
        errno = EINVAL;
        return NULL;
    }
    return checked_realpath(name, to, UNLIMITED);
}
__asm__(".symver first_realpath, realpath@GLIBC_2.2.5, remove");
__asm__(".symver realpath, realpath@@@GLIBC_2.3");
#endif
