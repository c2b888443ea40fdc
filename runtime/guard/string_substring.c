// Searches for one string in another.
#include "guard/extent.h"

#include <ctype.h>
#include <string.h>

GUARDED(void *, memmem, const void *text, size_t count, const void *wanted, size_t length) {
    if (UNLIKELY(length == 0 || length > count)) {
        return length == 0 ? (void *)text : NULL;
    }
    if (UNLIKELY(length > room_for(wanted))) {
        report_overreach(CALL("memmem"), USE_READ, wanted, length);
        return NULL;
    }
    size_t room = room_for(text);
    void *found = room >= length ? NEXT(memmem)(text, min_size(count, room), wanted, length) : NULL;
    if (UNLIKELY(found == NULL && count > room)) {
        report_read_beyond(CALL("memmem"), text, room, NARROW);
    }
    return found;
}

enum search { EXACT, CASE_BLIND, EXACT_WIDE };

static void *search_terminated(enum search search, const void *text, const void *wanted) {
    if (search == EXACT_WIDE) {
        return NEXT(wcsstr)(text, wanted);
    }
    return search == EXACT ? NEXT(strstr)(text, wanted) : NEXT(strcasestr)(text, wanted);
}

static bool starts_with(enum search search, const void *text, const void *wanted, size_t length) {
    if (search == EXACT_WIDE) {
        return character_at(text, 0, WIDE) == character_at(wanted, 0, WIDE) &&
               NEXT(wmemcmp)(text, wanted, length) == 0;
    }
    return tolower(*(const unsigned char *)text) == tolower(*(const unsigned char *)wanted) &&
           NEXT(strncasecmp)(text, wanted, length) == 0;
}

// Among the first `count` characters, none of which is a terminator.
static void *search_counted(enum search search, const void *text, size_t count, const void *wanted,
                            size_t length, enum width width) {
    if (search == EXACT) {
        return count >= length ? NEXT(memmem)(text, count, wanted, length) : NULL;
    }
    for (size_t start = 0; start + length <= count; start++) {
        if (starts_with(search, advanced(text, start, width), wanted, length)) {
            return advanced(text, start, width);
        }
    }
    return NULL;
}

// Searches a start of the text that doubles, until glibc is sure to meet a terminator. Where the
// search is a plain one, it looks ahead for that as far as it may have to work, so that the whole
// is neither quadratic nor as slow as the text is long.
static void *find(enum search search, const void *text, const void *wanted, struct call call) {
    enum { FIRST_STRETCH = 256 };
    enum width width = search == EXACT_WIDE ? WIDE : NARROW;
    struct extent needle = measure_string(wanted, UNLIMITED, width, call);
    size_t room = character_room(text, width);
    if (UNLIKELY(needle.is_cut || needle.length == 0)) {
        return needle.is_cut ? NULL : (void *)text;
    }
    if (room == UNLIMITED) {
        return search_terminated(search, text, wanted);
    }
    size_t work_each = search == EXACT ? 1 : needle.length;
    size_t searched = 0; // no match starts before this
    size_t seen = 0;     // nor is there a terminator before this
    for (size_t count = FIRST_STRETCH + needle.length;; count *= 2) {
        size_t ahead = count <= room / work_each ? count * work_each : room;
        const void *rest = advanced(text, searched, width);
        seen += length_up_to(advanced(text, seen, width), ahead - seen, width);
        if (seen < ahead) {
            return search_terminated(search, rest, wanted);
        }
        count = min_size(count, room);
        void *found = search_counted(search, rest, count - searched, wanted, needle.length, width);
        if (found != NULL) {
            return found;
        }
        if (count == room) {
            report_read_beyond(call, text, room, width);
            return NULL;
        }
        searched = count - needle.length + 1;
    }
}

#define FINDS(name, search)                                       \
    GUARDED(void *, name, const void *text, const void *wanted) { \
        return find(search, text, wanted, CALL(#name));           \
    }

FINDS(strstr, EXACT)
FINDS(strcasestr, CASE_BLIND)
FINDS(wcsstr, EXACT_WIDE)
FINDS(wcswcs, EXACT_WIDE)
