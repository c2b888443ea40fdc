// The passing path of the printf family. It reads a format loosely, and may misread one that is
// malformed or redefined. No harm comes of that: it looks only inside live blocks and reports
// nothing, and the arguments of such a format cannot be checked anyway.
#include "guard/print.h"
#include "guard/print_format.h"
#include "guard/quick.h"

FAST_PATH bool string_passes(const char *text, size_t precision, const void *target) {
    ptrdiff_t room = quick_room(text);
    if (room == QUICKLY_UNLIMITED || UNLIKELY(room <= 0)) {
        return room > 0;
    }
    size_t length = ROUTINE(strnlen)(text, min_size((size_t)room, precision));
    return (length < (size_t)room || length == precision) &&
           (uintptr_t)target - (uintptr_t)text > length;
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized, bugprone-branch-clone): they differ in type
// Moves past the flags, the width and the precision, and gives the last.
FAST_PATH size_t skip_fields(struct cursor *cursor, va_list *rest) {
    while (at_digit(cursor) || is_print_flag(current(cursor))) {
        cursor->index++;
    }
    if (skip_if(cursor, '*')) {
        (void)va_arg(*rest, int);
    }
    if (!skip_if(cursor, '.')) {
        return UNLIMITED;
    }
    return skip_if(cursor, '*') ? precision_from(va_arg(*rest, int)) : read_number(cursor);
}

FAST_PATH bool conversion_passes(struct cursor *cursor, va_list *rest, const void *target) {
    size_t precision = current(cursor) < 'A' ? skip_fields(cursor, rest) : UNLIMITED;
    if (skip_if(cursor, 's')) {
        return string_passes(va_arg(*rest, const char *), precision, target);
    }
    enum print_kind kind = PRINTS_WORD;
    if (!skip_if(cursor, 'd')) {
        enum print_length length = read_print_length(cursor);
        kind = print_kind_of(current(cursor), length);
        cursor->index++;
    }
    if (kind == PRINTS_WORD) {
        (void)va_arg(*rest, long);
    } else if (kind == PRINTS_DOUBLE) {
        (void)va_arg(*rest, double);
    }
    return kind == PRINTS_WORD || kind == PRINTS_DOUBLE || kind == PRINTS_NO_ARGUMENT;
}
// NOLINTEND(clang-analyzer-valist.Uninitialized, bugprone-branch-clone)

bool print_passes(const char *format, va_list arguments, const void *target) {
    struct cursor cursor = {format, NARROW, 0};
    va_list rest;
    va_copy(rest, arguments);
    // A conversion of the program's own may read the target.
    bool passes =
        (target == NULL || !any_is_registered()) && string_passes(format, UNLIMITED, target);
    while (passes && skip_to_conversion(&cursor)) {
        passes = conversion_passes(&cursor, &rest, target);
    }
    va_end(rest);
    return passes;
}
