// Searches for a character or a substring. A string is looked at in stretches that double, so that
// an early answer in a long one stays cheap.
#include "guard/extent.h"
#include "guard/quick.h"

#include <string.h>

enum { FIRST_STRETCH = 128 };

static SLOW_PATH void *find_counted(const void *text, wchar_t wanted, size_t count,
                                    enum width width, struct call call) {
    size_t room = character_room(text, width);
    void *found = find_among(text, wanted, min_size(count, room), width);
    if (UNLIKELY(found == NULL && count > room)) {
        report_read_beyond(call, text, room, width);
    }
    return found;
}

GUARDED(void *, memchr, const void *bytes, int byte, size_t count) {
    return surely_fits(bytes, count)
               ? ROUTINE(memchr)(bytes, byte, count)
               : find_counted(bytes, (wchar_t)byte, count, NARROW, CALL("memchr"));
}

GUARDED(wchar_t *, wmemchr, const wchar_t *text, wchar_t wanted, size_t count) {
    return find_counted(text, wanted, count, WIDE, CALL("wmemchr"));
}

// It has no way to say "not found", so it gives the end of the room.
GUARDED(void *, rawmemchr, const void *bytes, int byte) {
    size_t room = room_for(bytes);
    if (room == UNLIMITED) {
        return NEXT(rawmemchr)(bytes, byte);
    }
    void *found = find_counted(bytes, (wchar_t)byte, UNLIMITED, NARROW, CALL("rawmemchr"));
    return found != NULL ? found : advanced(bytes, room, NARROW);
}

GUARDED_ALIAS(__rawmemchr, rawmemchr);

GUARDED(void *, memrchr, const void *bytes, int byte, size_t count) {
    if (UNLIKELY(count > room_for(bytes))) {
        report_overreach(CALL("memrchr"), USE_READ, bytes, count);
        return NULL;
    }
    return NEXT(memrchr)(bytes, byte, count);
}

enum miss { GIVES_NULL, GIVES_END };

static SLOW_PATH void *find_first(const void *text, wchar_t wanted, enum miss miss,
                                  enum width width, struct call call) {
    size_t room = character_room(text, width);
    size_t length = 0;
    for (bool has_ended = false; !has_ended;) {
        size_t stretch = min_size(length + FIRST_STRETCH, room - length);
        if (UNLIKELY(stretch == 0)) {
            report_read_beyond(call, text, room, width);
            break;
        }
        const void *rest = advanced(text, length, width);
        size_t count = length_up_to(rest, stretch, width);
        void *found = find_among(rest, wanted, count, width);
        if (found != NULL) {
            return found;
        }
        length += count;
        has_ended = count < stretch;
    }
    return miss == GIVES_END || wanted == 0 ? advanced(text, length, width) : NULL;
}

GUARDED(char *, strchr, const char *text, int byte) {
    ptrdiff_t room = quick_room(text);
    if (room == QUICKLY_UNLIMITED) {
        return ROUTINE(strchr)(text, byte);
    }
    ptrdiff_t stop = glance(AT_WANTED_BYTE, text, text, (char)byte, room);
    if (LIKELY(stop < room)) {
        return text[stop] == (char)byte ? (char *)text + stop : NULL;
    }
    return find_first(text, (unsigned char)byte, GIVES_NULL, NARROW, CALL("strchr"));
}

// Outside the heap, glibc needs one pass where find_first needs two.
#define FINDS_FIRST(name, type, miss)                                                       \
    GUARDED(void *, name, const void *text, int wanted) {                                   \
        if (room_for(text) == UNLIMITED) {                                                  \
            return NEXT(name)(text, (type)wanted);                                          \
        }                                                                                   \
        return find_first(text, (type)wanted, miss, (enum width)sizeof(type), CALL(#name)); \
    }

FINDS_FIRST(index, unsigned char, GIVES_NULL)
FINDS_FIRST(strchrnul, unsigned char, GIVES_END)
FINDS_FIRST(wcschr, wchar_t, GIVES_NULL)
FINDS_FIRST(wcschrnul, wchar_t, GIVES_END)

#define FINDS_LAST(name, type)                                                          \
    GUARDED(void *, name, const void *text, int wanted) {                               \
        if (room_for(text) != UNLIMITED) {                                              \
            enum width width = (enum width)sizeof(type);                                \
            struct extent extent = measure_string(text, UNLIMITED, width, CALL(#name)); \
            if (UNLIKELY(extent.is_cut)) {                                              \
                return (type)wanted == 0 ? advanced(text, extent.length, width) : NULL; \
            }                                                                           \
        }                                                                               \
        return NEXT(name)(text, (type)wanted);                                          \
    }

FINDS_LAST(strrchr, char)
FINDS_LAST(rindex, char)
FINDS_LAST(wcsrchr, wchar_t)
