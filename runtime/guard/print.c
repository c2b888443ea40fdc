// The check that every call of the printf family passes through.
#include "guard/print.h"

#include "guard/print_format.h"
#include "guard/scoped.h"

#include <errno.h>

// The precision counts what is printed: bytes in printf, and wide characters in wprintf.
// glibc stops at an encoding error too.
bool precision_stops_within(const void *string, enum width width, size_t room,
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

FAST_PATH bool is_positional(struct print_conversion conversion) {
    // One more than NO_ARGUMENT is 0, and one more than NEXT_ARGUMENT is 1.
    return conversion.position != NEXT_ARGUMENT ||
           ((conversion.width_position + 1) | (conversion.precision_position + 1)) > 1;
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized, bugprone-branch-clone): they differ in type
SLOW_PATH static bool next_is_sound(struct printing *printing, struct cursor *cursor,
                                    va_list *arguments) {
    struct print_conversion conversion = read_print_conversion(cursor);
    if (is_positional(conversion)) {
        return false;
    }
    if (conversion.width_position != NO_ARGUMENT) {
        (void)va_arg(*arguments, int);
    }
    if (conversion.precision_position != NO_ARGUMENT) {
        conversion.precision = precision_from(va_arg(*arguments, int));
    }
    switch (conversion.kind) {
    case PRINTS_WORD:
        (void)va_arg(*arguments, long);
        return true;
    case PRINTS_DOUBLE:
        (void)va_arg(*arguments, double);
        return true;
    case PRINTS_LONG_DOUBLE:
        (void)va_arg(*arguments, long double);
        return true;
    case PRINTS_STRING: {
        const void *string = va_arg(*arguments, const void *);
        return string_is_sound(printing, string, conversion.width, room_for(string),
                               conversion.precision);
    }
    case PRINTS_COUNT:
        return room_for(va_arg(*arguments, void *)) >= conversion.size;
    default:
        return conversion.kind == PRINTS_NO_ARGUMENT;
    }
}

// True if the arguments are taken in order, and all is well with them.
FAST_PATH bool is_plainly_sound(struct printing *printing, struct cursor cursor, va_list *rest) {
    bool is_standard = !any_is_registered();
    bool is_sound = true;
    while (is_sound && skip_to_conversion(&cursor)) {
        enum print_kind kind = is_standard ? read_common_conversion(&cursor) : PRINTS_UNKNOWN;
        if (kind == PRINTS_WORD) {
            (void)va_arg(*rest, long);
        } else if (kind == PRINTS_STRING) {
            const void *string = va_arg(*rest, const void *);
            is_sound = string_is_sound(printing, string, NARROW, room_for(string), UNLIMITED);
        } else {
            struct cursor copy = cursor; // so that the loop's own stays in registers
            is_sound = next_is_sound(printing, &copy, rest);
            cursor.index = copy.index;
        }
    }
    return is_sound;
}
// NOLINTEND(clang-analyzer-valist.Uninitialized, bugprone-branch-clone)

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
    if (UNLIKELY(!setting(OPTION_CHECK_LIBC) || format == NULL)) {
        return printing->print(printing, format, arguments);
    }
    size_t room = room_for(format);
    if (UNLIKELY(!string_is_sound(printing, format, printing->width, room, UNLIMITED))) {
        return print_cut_format(printing, format, room, arguments);
    }
    va_list rest;
    va_copy(rest, arguments);
    bool is_sound = printing->width == NARROW
                        ? is_plainly_sound(printing, (struct cursor){format, NARROW, 0}, &rest)
                        : is_plainly_sound(printing, (struct cursor){format, WIDE, 0}, &rest);
    va_end(rest);
    return LIKELY(is_sound) ? printing->print(printing, format, arguments)
                            : print_by_table(printing, format, arguments);
}
