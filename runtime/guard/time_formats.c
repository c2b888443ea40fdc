// strftime and its kin. As when their own limit is too small, a result without room gives 0.
#include "guard/arguments.h"

#include <locale.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

struct request {
    struct call call;
    size_t unit; // bytes in a character
    const void *format;
    const struct tm *time;
    locale_t locale; // or 0 for the thread's
};

static size_t format_into(const struct request *request, void *to, size_t limit) {
    const void *format = request->format;
    if (request->unit == 1) {
        return request->locale ? NEXT(strftime_l)(to, limit, format, request->time, request->locale)
                               : NEXT(strftime)(to, limit, format, request->time);
    }
    return request->locale ? NEXT(wcsftime_l)(to, limit, format, request->time, request->locale)
                           : NEXT(wcsftime)(to, limit, format, request->time);
}

static bool format_has_end(struct call call, const void *format, size_t unit) {
    size_t room = room_for(format);
    if (unit == 1 || room == UNLIMITED) {
        return has_end(call, USE_READ, format);
    }
    if (room >= unit && NEXT(wcsnlen)(format, room / unit) < room / unit) {
        return true;
    }
    report_runaway(call, USE_READ, format, round_down(room, unit) + unit);
    return false;
}

static size_t leave_empty(void *to, size_t limit, size_t unit) {
    if (to != NULL && limit != 0 && heap_room_for(to) >= unit) {
        memset(to, 0, unit);
    }
    return 0;
}

static SLOW_PATH size_t format_cut(const struct request *request, void *to, size_t limit) {
    size_t unit = request->unit;
    size_t fitting = heap_room_for(to) / unit;
    size_t length = format_into(request, NULL, SIZE_MAX); // glibc counts, given no buffer
    if (length < fitting) {
        return format_into(request, to, fitting);
    }
    report_overreach(request->call, USE_WRITE, to, min_size(length + 1, limit) * unit);
    if (fitting == 0) {
        errno = EFAULT;
    }
    return leave_empty(to, limit, unit);
}

#define CHECKED_FORMAT(name, locale, ...)                                 \
    if (limit != 0 && !format_has_end(CALL(#name), format, sizeof *to)) { \
        return leave_empty(to, limit, sizeof *to);                        \
    }                                                                     \
    size_t room = heap_room_for(to);                                      \
    if (LIKELY(room == UNLIMITED || limit <= room / sizeof *to)) {        \
        return NEXT(name)(__VA_ARGS__);                                   \
    }                                                                     \
    return format_cut(&(struct request){CALL(#name), sizeof *to, format, time, locale}, to, limit)

// NOLINTBEGIN(bugprone-macro-parentheses): `character` is a type
#define GUARD_FORMAT(name, character)                                               \
    GUARDED(size_t, name, character *to, size_t limit, const character *format,     \
            const struct tm *time) {                                                \
        CHECKED_FORMAT(name, (locale_t)0, to, limit, format, time);                 \
    }                                                                               \
    GUARDED(size_t, name##_l, character *to, size_t limit, const character *format, \
            const struct tm *time, locale_t locale) {                               \
        CHECKED_FORMAT(name##_l, locale, to, limit, format, time, locale);          \
    }
// NOLINTEND(bugprone-macro-parentheses)

GUARD_FORMAT(strftime, char)
GUARD_FORMAT(wcsftime, wchar_t)
