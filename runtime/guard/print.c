// The full check of a printf format and its strings.
#include "guard/print.h"

#include "guard/scoped.h"

#include <errno.h>

// For a string that has no terminator in its room.
// The precision counts what is printed: bytes in printf, and wide characters in wprintf.
// glibc stops at an encoding error too.
static bool precision_stops_within(const void *string, enum width width, size_t room,
                                   enum width format_width, size_t precision) {
    if (width == format_width || precision == UNLIMITED) {
        return false;
    }
    int saved_errno = errno;
    mbstate_t state = {0};
    size_t printed = 0;
    for (size_t index = 0; index < characters_in(room, width) && printed < precision; index++) {
        char bytes[MB_LEN_MAX];
        size_t result = width == WIDE
                            ? NEXT(wcrtomb)(bytes, ((const wchar_t *)string)[index], &state)
                            : NEXT(mbrtowc)(NULL, (const char *)string + index, 1, &state);
        if (result == (size_t)-1) {
            printed = precision;
        } else if (result != (size_t)-2) {
            printed += width == WIDE ? result : 1;
        }
    }
    errno = saved_errno;
    return printed >= precision;
}

bool string_is_sound(struct printing *printing, const void *string, enum width width, size_t room,
                     size_t precision) {
    if (room == UNLIMITED || string == NULL) {
        return true;
    }
    size_t distance = (uintptr_t)printing->target - (uintptr_t)string;
    if (UNLIKELY(distance < room) && !ends_within(string, width, distance)) {
        printing->reads_target = true;
    }
    // Each character that is read uses up at least one of the precision, unless it is decoded.
    if (width >= printing->width && precision <= characters_in(room, width)) {
        return true;
    }
    return ends_within(string, width, room) ||
           precision_stops_within(string, width, room, printing->width, precision);
}

struct cut_format {
    struct printing *printing;
    const void *format;
    size_t room;
    va_list arguments;
};

static int print_copy_of_format(void *scratch, void *context) {
    struct cut_format *cut = context;
    copy_terminated(scratch, cut->format, cut->printing->width, cut->room);
    return print_checked(cut->printing, scratch, cut->arguments);
}

SLOW_PATH static int print_cut_format(struct printing *printing, const void *format, size_t room,
                                      va_list arguments) {
    report_runaway(printing->call, USE_READ, format, one_past(room, printing->width));
    struct cut_format cut = {.printing = printing, .format = format, .room = room};
    va_copy(cut.arguments, arguments);
    int result = with_scratch(terminated_bytes(room), print_copy_of_format, &cut);
    va_end(cut.arguments);
    return result;
}

int print_checked(struct printing *printing, const void *format, va_list arguments) {
    if (!setting(OPTION_CHECK_LIBC) || format == NULL ||
        (printing->width == NARROW && print_passes(format, arguments, printing->target))) {
        return printing->print(printing, format, arguments);
    }
    size_t room = room_for(format);
    return string_is_sound(printing, format, printing->width, room, UNLIMITED)
               ? print_by_table(printing, format, arguments)
               : print_cut_format(printing, format, room, arguments);
}
