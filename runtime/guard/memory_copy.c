// Copies and fills of a given length. memcpy is memmove here, as its oldest version promises.
#include "guard/extent.h"
#include "guard/quick.h"

#include <string.h>

// Returns the end of what it wrote.
static void *copy(void *to, const void *from, size_t count, size_t known, enum width width,
                  struct call call) {
    size_t admitted = admit_write(to, count, known, width, call);
    size_t room = room_for(from);
    size_t bytes = bytes_in(admitted, width);
    if (UNLIKELY(room < bytes || (room == 0 && count != 0))) {
        report_overreach(call, USE_READ, from, bytes_in(count, width));
        room = min_size(room, bytes);
        ROUTINE(memmove)(to, from, room);
        ROUTINE(memset)(advanced(to, room, NARROW), 0, bytes - room);
    } else {
        ROUTINE(memmove)(to, from, bytes);
    }
    return advanced(to, admitted, width);
}

static void *move(void *to, const void *from, size_t count, size_t known, enum width width,
                  struct call call) {
    copy(to, from, count, known, width, call);
    return to;
}

// Most calls that come here are right, and only concern a long copy or a sampled block.
static SLOW_PATH void *move_bytes(void *to, const void *from, size_t count, size_t known,
                                  struct call call) {
    if (LIKELY(count <= known && count <= room_for(to) && count <= room_for(from))) {
        return ROUTINE(memmove)(to, from, count);
    }
    return move(to, from, count, known, NARROW, call);
}

FAST_PATH void *move_quickly(void *to, const void *from, size_t count, size_t known,
                             const char *name) {
    if (LIKELY(count <= known) && short_count_fits(to, count) && short_count_fits(from, count)) {
        if (LIKELY(count <= SHORT_BYTES)) {
            move_short(to, from, count);
            return to;
        }
        if (LIKELY(count <= PTRDIFF_MAX)) {
            return ROUTINE(memmove)(to, from, count);
        }
    }
    return move_bytes(to, from, count, known, CALL(name));
}

static SLOW_PATH void *fill(void *to, int byte, size_t count, size_t known, struct call call) {
    return ROUTINE(memset)(to, byte, admit_write(to, count, known, NARROW, call));
}

FAST_PATH void *fill_quickly(void *to, int byte, size_t count, size_t known, const char *name) {
    if (LIKELY(count <= known) && short_count_fits(to, count)) {
        if (LIKELY(count <= SHORT_FILL_BYTES)) {
            return fill_short(to, (uint8_t)byte, count);
        }
        if (LIKELY(count <= PTRDIFF_MAX)) {
            return ROUTINE(memset)(to, byte, count);
        }
    }
    return fill(to, byte, count, known, CALL(name));
}

#define COPY(name, body) WITH_CHK(void *, name, body, void *to, const void *from, size_t count)

COPY(memcpy, move_quickly(to, from, count, known, "memcpy"))
COPY(memmove, move_quickly(to, from, count, known, "memmove"))
COPY(mempcpy, copy(to, from, count, known, NARROW, CALL("mempcpy")))
COPY(wmemcpy, move(to, from, count, known, WIDE, CALL("wmemcpy")))
COPY(wmemmove, move(to, from, count, known, WIDE, CALL("wmemmove")))
COPY(wmempcpy, copy(to, from, count, known, WIDE, CALL("wmempcpy")))
GUARDED_ALIAS(__mempcpy, mempcpy);

GUARDED(void, bcopy, const void *from, void *to, size_t count) {
    move_bytes(to, from, count, UNLIMITED, CALL("bcopy"));
}

GUARDED(void *, memccpy, void *to, const void *from, int last, size_t limit) {
    size_t room = room_for(from);
    const char *found = ROUTINE(memchr)(from, last, min_size(limit, room));
    bool is_string = (char)last == '\0';
    size_t count = limit;
    if (found != NULL) {
        count = (size_t)(found - (const char *)from) + 1;
    } else if (is_string && room < limit) {
        count = room + 1;
    }
    char *end = copy(to, from, count, UNLIMITED, NARROW, CALL("memccpy"));
    bool is_whole = end == advanced(to, count, NARROW);
    if (!is_whole && is_string && end != to) {
        end[-1] = '\0';
    }
    return is_whole && (found != NULL || (is_string && room < limit)) ? end : NULL;
}

WITH_CHK(void *, memset, fill_quickly(to, byte, count, known, "memset"), void *to, int byte,
         size_t count)
WITH_CHK(wchar_t *, wmemset,
         NEXT(wmemset)(to, value, admit_write(to, count, known, WIDE, CALL("wmemset"))),
         wchar_t *to, wchar_t value, size_t count)

GUARDED(void, bzero, void *to, size_t count) {
    fill(to, 0, count, UNLIMITED, CALL("bzero"));
}

GUARDED(void, explicit_bzero, void *to, size_t count) {
    fill(to, 0, count, UNLIMITED, CALL("explicit_bzero"));
}

GUARDED(void, __explicit_bzero_chk, void *to, size_t count, size_t known) {
    fill(to, 0, count, known, CALL("explicit_bzero"));
}

GUARDED(void *, memfrob, void *bytes, size_t count) {
    return NEXT(memfrob)(bytes, admit_write(bytes, count, UNLIMITED, NARROW, CALL("memfrob")));
}
