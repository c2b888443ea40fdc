// Lengths, copies and concatenations of strings.
#include "guard/extent.h"
#include "guard/quick.h"

#include <errno.h>
#include <string.h>

static SLOW_PATH size_t narrow_length(const char *text, size_t limit, struct call call) {
    return measure_string(text, limit, NARROW, call).length;
}

GUARDED(size_t, strlen, const char *text) {
    ptrdiff_t room = quick_room(text);
    if (room == QUICKLY_UNLIMITED) {
        return ROUTINE(strlen)(text);
    }
    ptrdiff_t length = glance(AT_END_ONLY, text, text, 0, room);
    return LIKELY(length < room) ? (size_t)length : narrow_length(text, UNLIMITED, CALL("strlen"));
}

GUARDED(size_t, strnlen, const char *text, size_t limit) {
    return surely_fits(text, limit) ? ROUTINE(strnlen)(text, limit)
                                    : narrow_length(text, limit, CALL("strnlen"));
}

GUARDED(size_t, wcslen, const wchar_t *text) {
    return measure_string(text, UNLIMITED, WIDE, CALL("wcslen")).length;
}

GUARDED(size_t, wcsnlen, const wchar_t *text, size_t limit) {
    return measure_string(text, limit, WIDE, CALL("wcsnlen")).length;
}

GUARDED(int, wcswidth, const wchar_t *text, size_t limit) {
    return NEXT(wcswidth)(text, measure_string(text, limit, WIDE, CALL("wcswidth")).length);
}

// The routines that copy return the string's new end.

static void *copy(void *to, const void *from, size_t known, enum width width, struct call call) {
    size_t length = measure_string(from, UNLIMITED, width, call).length;
    return put_string(to, 0, from, length, known, width, call);
}

static void *copy_padded(void *to, const void *from, size_t count, size_t known, enum width width,
                         struct call call) {
    size_t length = measure_string(from, count, width, call).length;
    size_t admitted = admit_write(to, count, known, width, call);
    if (UNLIKELY(admitted < count)) {
        length = min_size(length, excess_over(admitted, 1));
    }
    ROUTINE(memmove)(to, from, length * width);
    return ROUTINE(memset)(advanced(to, length, width), 0, bytes_in(admitted - length, width));
}

// A destination that has no end in its room counts as full.
static void *append(void *to, const void *from, size_t limit, size_t known, enum width width,
                    struct call call) {
    if (limit == 0) {
        return to;
    }
    size_t length = measure_string(from, limit, width, call).length;
    size_t kept = length_up_to(to, min_size(character_room(to, width), known), width);
    return put_string(to, kept, from, length, known, width, call);
}

static SLOW_PATH char *copy_narrow(char *to, const char *from, size_t known, struct call call) {
    copy(to, from, known, NARROW, call);
    return to;
}

FAST_PATH char *copy_quickly(char *to, const char *from, size_t known) {
    ptrdiff_t room = quick_room(from);
    ptrdiff_t length = glance(AT_END_ONLY, from, from, 0, room);
    size_t count = (size_t)length + 1;
    if (LIKELY(length < room && count <= known) && short_count_fits(to, count)) {
        if (UNLIKELY(count > SHORT_BYTES)) {
            return ROUTINE(memmove)(to, from, count);
        }
        move_short(to, from, count);
        return to;
    }
    return copy_narrow(to, from, known, CALL("strcpy"));
}

#define WHOLE(name, body) WITH_CHK(void *, name, body, void *to, const void *from)
#define COUNTED(name, body) WITH_CHK(void *, name, body, void *to, const void *from, size_t count)

WHOLE(strcpy, copy_quickly(to, from, known))
WHOLE(wcscpy, (copy(to, from, known, WIDE, CALL("wcscpy")), to))
WHOLE(stpcpy, copy(to, from, known, NARROW, CALL("stpcpy")))
WHOLE(wcpcpy, copy(to, from, known, WIDE, CALL("wcpcpy")))
WHOLE(strcat, (append(to, from, UNLIMITED, known, NARROW, CALL("strcat")), to))
WHOLE(wcscat, (append(to, from, UNLIMITED, known, WIDE, CALL("wcscat")), to))
COUNTED(strncpy, (copy_padded(to, from, count, known, NARROW, CALL("strncpy")), to))
COUNTED(wcsncpy, (copy_padded(to, from, count, known, WIDE, CALL("wcsncpy")), to))
COUNTED(stpncpy, copy_padded(to, from, count, known, NARROW, CALL("stpncpy")))
COUNTED(wcpncpy, copy_padded(to, from, count, known, WIDE, CALL("wcpncpy")))
COUNTED(strncat, (append(to, from, count, known, NARROW, CALL("strncat")), to))
COUNTED(wcsncat, (append(to, from, count, known, WIDE, CALL("wcsncat")), to))
GUARDED_ALIAS(__stpcpy, stpcpy);
GUARDED_ALIAS(__stpncpy, stpncpy);

GUARDED(char *, strdup, const char *text) {
    return duplicate_string(text, UNLIMITED, NARROW, CALL("strdup"));
}

GUARDED(char *, strndup, const char *text, size_t limit) {
    return duplicate_string(text, limit, NARROW, CALL("strndup"));
}

GUARDED(wchar_t *, wcsdup, const wchar_t *text) {
    return duplicate_string(text, UNLIMITED, WIDE, CALL("wcsdup"));
}

GUARDED_ALIAS(__strdup, strdup);
GUARDED_ALIAS(__strndup, strndup);

GUARDED(char *, strfry, char *text) {
    return measure_string(text, UNLIMITED, NARROW, CALL("strfry")).is_cut ? text
                                                                          : NEXT(strfry)(text);
}

// Given a size beyond their room, these two ask for the message here, and copy it.
enum { MESSAGE_BYTES = 256 };

GUARDED(char *, strerror_r, int error, char *to, size_t size) {
    if (size <= room_for(to)) {
        return NEXT(strerror_r)(error, to, size);
    }
    char message[MESSAGE_BYTES];
    char *result = NEXT(strerror_r)(error, message, min_size(size, sizeof message));
    if (result != message) {
        return result;
    }
    copy(to, message, UNLIMITED, NARROW, CALL("strerror_r"));
    return room_for(to) != 0 ? to : "";
}

int __xpg_strerror_r(int error, char *to, size_t size);

GUARDED(int, __xpg_strerror_r, int error, char *to, size_t size) {
    size_t room = room_for(to);
    if (size <= room) {
        return NEXT(__xpg_strerror_r)(error, to, size);
    }
    char message[MESSAGE_BYTES];
    int result = NEXT(__xpg_strerror_r)(error, message, min_size(size, sizeof message));
    copy(to, message, UNLIMITED, NARROW, CALL("strerror_r"));
    if (ROUTINE(strlen)(message) < room) {
        return result;
    }
    return room != 0 ? ERANGE : EFAULT;
}
