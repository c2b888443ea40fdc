// sprintf, snprintf and swprintf: glibc prints with the room as its limit, and the length that it
// returns tells whether all would have fitted.
#include "guard/print.h"
#include "guard/scoped.h"

#include <errno.h>

int __vsprintf_chk(char *buffer, int flag, size_t known, const char *format, va_list arguments);
int __vsnprintf_chk(char *buffer, size_t limit, int flag, size_t known, const char *format,
                    va_list arguments);
int __vswprintf_chk(wchar_t *buffer, size_t limit, int flag, size_t known, const wchar_t *format,
                    va_list arguments);

FAST_PATH int print_limited(const struct printing *printing, void *buffer, size_t limit,
                            size_t known, const void *format, va_list arguments) {
    int flag = printing->flag;
    if (printing->width == WIDE) {
        return printing->is_fortified
                   ? NEXT(__vswprintf_chk)(buffer, limit, flag, known, format, arguments)
                   : NEXT(vswprintf)(buffer, limit, format, arguments);
    }
    return printing->is_fortified
               ? NEXT(__vsnprintf_chk)(buffer, limit, flag, known, format, arguments)
               : NEXT(vsnprintf)(buffer, limit, format, arguments);
}

static int print_as_asked(struct printing *printing, const void *format, va_list arguments) {
    void *buffer = printing->target;
    if (printing->has_limit) {
        return print_limited(printing, buffer, printing->limit, printing->known, format, arguments);
    }
    return printing->is_fortified
               ? NEXT(__vsprintf_chk)(buffer, printing->flag, printing->known, format, arguments)
               : NEXT(vsprintf)(buffer, format, arguments);
}

struct detour {
    struct printing *printing;
    size_t bytes;
    const char *format;
    va_list arguments;
};

static int print_and_copy(void *scratch, void *context) {
    struct detour *detour = context;
    int length = NEXT(vsnprintf)(scratch, detour->bytes, detour->format, detour->arguments);
    size_t kept = length < 0 ? ROUTINE(strnlen)(scratch, detour->bytes - 1)
                             : min_size((size_t)length, detour->bytes - 1);
    ROUTINE(memmove)(detour->printing->target, scratch, kept + 1);
    return length;
}

// vsnprintf clears the buffer's first byte before it starts, and sprintf(buffer, "%s...", buffer)
// needs that byte. A conversion of the program's own runs only once, so it cannot be measured.
SLOW_PATH static int print_by_detour(struct printing *printing, const char *format,
                                     va_list arguments) {
    struct detour detour = {.printing = printing, .bytes = printing->room, .format = format};
    if (!printing->is_unchecked) {
        va_copy(detour.arguments, arguments);
        int length = NEXT(vsnprintf)(NULL, 0, format, detour.arguments);
        va_end(detour.arguments);
        detour.bytes = length < 0 ? detour.bytes : min_size(detour.bytes, (size_t)length + 1);
    }
    va_copy(detour.arguments, arguments);
    int length = with_scratch(detour.bytes, print_and_copy, &detour);
    va_end(detour.arguments);
    return length;
}

static int print_within_room(struct printing *printing, const void *format, va_list arguments) {
    size_t capacity = characters_in(printing->room, printing->width);
    if (UNLIKELY(printing->reads_target || printing->is_unchecked) && capacity != 0 &&
        !printing->has_limit && !printing->is_fortified) {
        return print_by_detour(printing, format, arguments);
    }
    return print_limited(printing, printing->target, capacity, capacity, format, arguments);
}

static void report_result(const struct printing *printing, int length) {
    if (length < 0) {
        size_t bytes = one_past(printing->room, printing->width);
        report_runaway(printing->call, USE_WRITE, printing->target, bytes);
        return;
    }
    size_t bytes = min_size((size_t)length + 1, printing->limit);
    if (bytes > printing->known) {
        report_fortified(printing->call, USE_WRITE, printing->target, bytes, printing->known);
    } else {
        report_overreach(printing->call, USE_WRITE, printing->target, bytes);
    }
}

// The result says what is in the buffer, so that the caller's next step stays inside. But where
// the caller's own limit would have cut the text too, the caller expects to hear so.
SLOW_PATH static int finish_cut(const struct printing *printing, int length, bool is_reported) {
    size_t capacity = characters_in(printing->room, printing->width);
    if (capacity != 0) {
        end_string_at(printing->target, capacity - 1, printing->width);
    }
    if (!is_reported) {
        report_result(printing, length);
    }
    if (capacity == 0) {
        errno = EFAULT;
    }
    bool is_cut_anyway = length < 0 || (size_t)length >= printing->limit;
    return is_cut_anyway ? length : (int)excess_over(capacity, 1);
}

// swprintf fails in the same way for a full buffer and for a bad character. errno may be left from
// an earlier call, and cannot be cleared first, because %m prints it.
static bool has_overflowed(const struct printing *printing, int length) {
    size_t capacity = characters_in(printing->room, printing->width);
    if (length >= 0 || printing->width == NARROW) {
        return length >= 0 && (size_t)length >= capacity;
    }
    return (errno != EILSEQ && errno != EOVERFLOW) ||
           length_up_to(printing->target, capacity, WIDE) + 1 >= capacity;
}

int print_to_buffer(struct printing *printing, const void *format, va_list arguments) {
    enum width width = printing->width;
    size_t limit = bytes_in(printing->limit, width);
    size_t known = bytes_in(printing->known, width);
    printing->room = min_size(room_for(printing->target), known);
    if (limit <= printing->room || !setting(OPTION_CHECK_LIBC)) {
        printing->print = print_as_asked;
        return print_checked(printing, format, arguments);
    }
    bool is_reported = printing->has_limit && limit > known; // glibc aborts on the limit alone
    if (UNLIKELY(is_reported)) {
        report_fortified(printing->call, USE_WRITE, printing->target, limit, known);
    }
    printing->print = print_within_room;
    size_t room = printing->room;
    int length = LIKELY(width == NARROW && print_passes(format, arguments, printing->target))
                     ? print_limited(printing, printing->target, room, room, format, arguments)
                     : print_checked(printing, format, arguments);
    return UNLIKELY(has_overflowed(printing, length)) ? finish_cut(printing, length, is_reported)
                                                      : length;
}
