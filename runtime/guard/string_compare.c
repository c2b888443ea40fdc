// Comparisons. One that reaches the end of a room undecided is unequal: what ended is the lesser.
#include "guard/extent.h"
#include "guard/quick.h"

#include <locale.h>
#include <string.h>

// Compares up to `limit` characters. Only some take notice of the locale.
typedef int comparison(const void *one, const void *other, size_t limit, locale_t locale);

enum ending { AT_LIMIT, AT_TERMINATOR };

FAST_PATH int compare(comparison *routine, const void *one, const void *other, size_t limit,
                      locale_t locale, enum ending ending, enum width width, struct call call) {
    size_t room = character_room(one, width);
    size_t other_room = character_room(other, width);
    size_t count = min_size(limit, min_size(room, other_room));
    int order = count != 0 ? routine(one, other, count, locale) : 0;
    if (order != 0 || count == limit ||
        (ending == AT_TERMINATOR && length_up_to(one, count, width) < count)) {
        return order;
    }
    report_read_beyond(call, room == count ? one : other, count, width);
    // Only one of two pointers without room may be a grave mistake.
    if (room == 0 && other_room == 0 && one != other) {
        report_read_beyond(call, other, 0, width);
    }
    return room == count ? -1 : 1;
}

// Defines checked_NAME, which compares by `expression`.
#define COMPARISON(name, ending, width, expression)                                           \
    static int by_##name(const void *one, const void *other, size_t limit, locale_t locale) { \
        (void)locale;                                                                         \
        return expression;                                                                    \
    }                                                                                         \
    static SLOW_PATH int checked_##name(const void *one, const void *other, size_t limit,     \
                                        locale_t locale, struct call call) {                  \
        return compare(by_##name, one, other, limit, locale, ending, width, call);            \
    }

// Some of glibc's routines have mistaken a limit whose size in bytes overflows.
static size_t wide_limit(size_t limit) {
    return min_size(limit, PTRDIFF_MAX / WIDE);
}

COMPARISON(memcmp, AT_LIMIT, NARROW, ROUTINE(memcmp)(one, other, limit))
COMPARISON(wmemcmp, AT_LIMIT, WIDE, NEXT(wmemcmp)(one, other, limit))
COMPARISON(strncmp, AT_TERMINATOR, NARROW, ROUTINE(strncmp)(one, other, limit))
COMPARISON(wcsncmp, AT_TERMINATOR, WIDE, NEXT(wcsncmp)(one, other, wide_limit(limit)))
COMPARISON(strncasecmp, AT_TERMINATOR, NARROW, ROUTINE(strncasecmp)(one, other, limit))
COMPARISON(wcsncasecmp, AT_TERMINATOR, WIDE, NEXT(wcsncasecmp)(one, other, limit))
COMPARISON(strncasecmp_l, AT_TERMINATOR, NARROW, NEXT(strncasecmp_l)(one, other, limit, locale))
COMPARISON(wcsncasecmp_l, AT_TERMINATOR, WIDE, NEXT(wcsncasecmp_l)(one, other, limit, locale))

#define BYTE_COMPARISON(name)                                              \
    GUARDED(int, name, const void *one, const void *other, size_t count) { \
        if (surely_fits(one, count) && surely_fits(other, count)) {        \
            return ROUTINE(memcmp)(one, other, count);                     \
        }                                                                  \
        return checked_memcmp(one, other, count, NULL, CALL(#name));       \
    }

BYTE_COMPARISON(memcmp)
BYTE_COMPARISON(bcmp)
GUARDED_ALIAS(__memcmpeq, memcmp);

FAST_PATH ptrdiff_t shared_room(const char *one, const char *other) {
    ptrdiff_t room = quick_room(one);
    ptrdiff_t other_room = quick_room(other);
    return other_room < room ? other_room : room;
}

// The room is less than the limit.
FAST_PATH int compare_quickly(const char *one, const char *other, size_t limit, ptrdiff_t room,
                              const char *name) {
    ptrdiff_t stop = glance(AT_DIFFERENCE, one, other, 0, room);
    return LIKELY(stop < room) ? (unsigned char)one[stop] - (unsigned char)other[stop]
                               : checked_strncmp(one, other, limit, NULL, CALL(name));
}

GUARDED(int, strcmp, const char *one, const char *other) {
    ptrdiff_t room = shared_room(one, other);
    return room == QUICKLY_UNLIMITED ? ROUTINE(strcmp)(one, other)
                                     : compare_quickly(one, other, UNLIMITED, room, "strcmp");
}

GUARDED(int, strncmp, const char *one, const char *other, size_t limit) {
    ptrdiff_t room = shared_room(one, other);
    return room > 0 && limit <= (size_t)room ? ROUTINE(strncmp)(one, other, limit)
                                             : compare_quickly(one, other, limit, room, "strncmp");
}

// Case is the locale's matter, so glibc compares, once neither string can run out of its room.
FAST_PATH bool surely_ends(const char *text, size_t limit) {
    ptrdiff_t room = quick_room(text);
    return room == QUICKLY_UNLIMITED || (room > 0 && limit <= (size_t)room) ||
           LIKELY(glance(AT_END_ONLY, text, text, 0, room) < room);
}

GUARDED(int, strcasecmp, const char *one, const char *other) {
    return surely_ends(one, UNLIMITED) && surely_ends(other, UNLIMITED)
               ? ROUTINE(strcasecmp)(one, other)
               : checked_strncasecmp(one, other, UNLIMITED, NULL, CALL("strcasecmp"));
}

GUARDED(int, strncasecmp, const char *one, const char *other, size_t limit) {
    return limit != 0 && surely_ends(one, limit) && surely_ends(other, limit)
               ? ROUTINE(strncasecmp)(one, other, limit)
               : checked_strncasecmp(one, other, limit, NULL, CALL("strncasecmp"));
}

// The remaining arguments are the parameters that follow the two strings.
#define COMPARES(name, by, limit, locale, ...)                              \
    GUARDED(int, name, const void *one, const void *other, ##__VA_ARGS__) { \
        return checked_##by(one, other, limit, locale, CALL(#name));        \
    }

COMPARES(wmemcmp, wmemcmp, limit, NULL, size_t limit)
COMPARES(wcscmp, wcsncmp, UNLIMITED, NULL)
COMPARES(wcsncmp, wcsncmp, limit, NULL, size_t limit)
COMPARES(wcscasecmp, wcsncasecmp, UNLIMITED, NULL)
COMPARES(wcsncasecmp, wcsncasecmp, limit, NULL, size_t limit)
COMPARES(strcasecmp_l, strncasecmp_l, UNLIMITED, locale, locale_t locale)
COMPARES(wcscasecmp_l, wcsncasecmp_l, UNLIMITED, locale, locale_t locale)
COMPARES(strncasecmp_l, strncasecmp_l, limit, locale, size_t limit, locale_t locale)
COMPARES(wcsncasecmp_l, wcsncasecmp_l, limit, locale, size_t limit, locale_t locale)
