// strftime and its kin. As when their own limit is too small, a result without room gives 0.
#include "guard/arguments.h"

#include <locale.h>
#include <time.h>
#include <wchar.h>

struct request {
    struct call call;
    enum width width;
    const void *format;
    const struct tm *time;
    locale_t locale; // or 0 for the thread's
};

static size_t format_into(const struct request *request, void *to, size_t limit) {
    const void *format = request->format;
    if (request->width == NARROW) {
        return request->locale ? NEXT(strftime_l)(to, limit, format, request->time, request->locale)
                               : NEXT(strftime)(to, limit, format, request->time);
    }
    return request->locale ? NEXT(wcsftime_l)(to, limit, format, request->time, request->locale)
                           : NEXT(wcsftime)(to, limit, format, request->time);
}

static size_t leave_empty(void *to, size_t limit, enum width width) {
    if (to != NULL && limit != 0 && heap_room_for(to) >= width) {
        end_string_at(to, 0, width);
    }
    return 0;
}

static SLOW_PATH size_t format_cut(const struct request *request, void *to, size_t limit) {
    enum width width = request->width;
    size_t fitting = heap_room_for(to) / width;
    size_t length = format_into(request, NULL, SIZE_MAX); // glibc counts, given no buffer
    if (length < fitting) {
        return format_into(request, to, fitting);
    }
    report_overreach(request->call, USE_WRITE, to, min_size(length + 1, limit) * width);
    if (fitting == 0) {
        errno = EFAULT;
    }
    return leave_empty(to, limit, width);
}

#define CHECKED_FORMAT(name, locale, ...)                                    \
    if (limit != 0 && !has_end(CALL(#name), USE_READ, format, sizeof *to)) { \
        return leave_empty(to, limit, sizeof *to);                           \
    }                                                                        \
    size_t room = heap_room_for(to);                                         \
    if (LIKELY(room == UNLIMITED || limit <= room / sizeof *to)) {           \
        return NEXT(name)(__VA_ARGS__);                                      \
    }                                                                        \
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
