#include "guard/number.h"

#include <ctype.h>
#include <errno.h>
#include <sys/mman.h>
#include <wctype.h>

enum { WORD_BASE = 37 }; // letters, digits and '_', which may follow "nan("

FAST_PATH wchar_t peek(const struct number *number, size_t index) {
    return index < number->room ? character_at(number->text, index, number->width) : 0;
}

FAST_PATH wchar_t folded(wchar_t letter) {
    return letter | ('a' - 'A');
}

FAST_PATH bool is_digit(wchar_t next, int base) {
    if (next >= '0' && next <= '9') {
        return (int)next - '0' < base;
    }
    return next == '_'
               ? base == WORD_BASE
               : folded(next) >= 'a' && folded(next) <= 'z' && (int)folded(next) - 'a' + 10 < base;
}

FAST_PATH bool is_blank(wchar_t next, enum width width) {
    return width == NARROW ? isspace((int)next) : iswspace((wint_t)next);
}

static int base_of(const struct number *number, int given) {
    size_t start = number->start;
    if (given == FLOATING && folded(peek(number, start)) == 'n' && peek(number, start + 1) != 0 &&
        peek(number, start + 2) != 0 && peek(number, start + 3) == '(') {
        return WORD_BASE;
    }
    if (given > 0) {
        return given;
    }
    return peek(number, start) == '0' && folded(peek(number, start + 1)) == 'x' ? 16 : 10;
}

// The parser looks no further than this. An integer is one run of digits, after a prefix such as
// "0x". Any other number has three at most, after a prefix, a radix character and an "e+".
static size_t furthest_look(const struct number *number, int given_base) {
    int base = base_of(number, given_base);
    size_t longest_prefix = given_base == FLOATING ? sizeof "nan(" - 1 : sizeof "0x" - 1;
    size_t index = number->start;
    for (int runs = given_base == FLOATING ? 3 : 1; runs > 0; runs--) {
        for (size_t end = index + longest_prefix; index < end; index++) {
            if (peek(number, index) == 0 || peek(number, index) == ' ') {
                return index;
            }
        }
        while (is_digit(peek(number, index), base)) {
            index++;
        }
    }
    return index;
}

static void copy_number(struct number *number) {
    number->copy = number->short_copy;
    size_t length = number->room;
    if (length >= SHORT_NUMBER) {
        int saved_errno = errno;
        size_t bytes = (length + 1) * number->width;
        void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        errno = saved_errno;
        if (pages != MAP_FAILED) {
            number->copy = pages;
            number->mapped = bytes;
        } else {
            length = 0;
            number->start = number->room; // so that it is reported
        }
    }
    ROUTINE(memmove)(number->copy, number->text, length * number->width);
    end_string_at(number->copy, length, number->width);
}

bool number_fits(struct number *number, const void *text, int base, enum width width) {
    number->text = text;
    number->room = character_room(text, width);
    number->width = width;
    number->mapped = 0;
    if (number->room == UNLIMITED) {
        return true;
    }
    size_t start = 0;
    while (is_blank(peek(number, start), width)) {
        start++;
    }
    number->start = start + (peek(number, start) == '+' || peek(number, start) == '-');
    if (LIKELY(furthest_look(number, base) < number->room)) {
        return true;
    }
    copy_number(number);
    return false;
}

void number_finish(const struct number *number, const void *stop, void **end, struct call call) {
    size_t used = ((uintptr_t)stop - (uintptr_t)number->copy) / number->width;
    if (number->mapped != 0) {
        munmap(number->copy, number->mapped);
    }
    if (stop != NULL && (used == number->room || number->start == number->room)) {
        report_read_beyond(call, number->text, number->room, number->width);
    }
    if (stop != NULL && end != NULL) {
        *end = advanced(number->text, used, number->width);
    }
}
