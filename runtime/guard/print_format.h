// The conversions of a printf format, as glibc reads them. Whatever is in doubt is unknown.
#pragma once

#include "guard/characters.h"

enum print_kind {
    PRINTS_UNKNOWN, // it may take any arguments
    PRINTS_NO_ARGUMENT,
    PRINTS_WORD, // an integer or a pointer that is not followed
    PRINTS_DOUBLE,
    PRINTS_LONG_DOUBLE,
    PRINTS_STRING,
    PRINTS_COUNT,
};

// An argument's position counts from 1.
#define NEXT_ARGUMENT 0
#define NO_ARGUMENT SIZE_MAX

struct print_conversion {
    enum print_kind kind;
    enum width width; // of a string
    size_t size;      // of a count
    size_t position;
    size_t width_position;
    size_t precision_position;
    size_t precision; // UNLIMITED unless the format has it in digits
};

// A bit for each ASCII character to which the program has given a meaning of its own.
INTERNAL uint64_t registered_letters[2];

FAST_PATH bool is_registered(unsigned letter) {
    return PEEK(registered_letters[letter / 64 % 2]) >> letter % 64 & 1;
}

FAST_PATH bool any_is_registered(void) {
    return (PEEK(registered_letters[0]) | PEEK(registered_letters[1])) != 0;
}

FAST_PATH bool is_print_flag(unsigned character) {
    return character == '-' || character == '0' || character == '+' || character == ' ' ||
           character == '#' || character == '\'' || character == 'I';
}

FAST_PATH void read_print_fields(struct cursor *cursor, struct print_conversion *conversion) {
    conversion->position = read_position(cursor);
    while (is_print_flag(current(cursor))) {
        cursor->index++;
    }
    if (skip_if(cursor, '*')) {
        conversion->width_position = read_position(cursor);
    } else {
        read_number(cursor);
    }
    if (!skip_if(cursor, '.')) {
        return;
    }
    if (skip_if(cursor, '*')) {
        conversion->precision_position = read_position(cursor);
    } else {
        conversion->precision = read_number(cursor);
    }
}

enum print_length { PLAIN, CHAR_SIZED, SHORT_SIZED, LONG_SIZED, WORD_SIZED, CAPITAL_L };

FAST_PATH enum print_length read_print_length(struct cursor *cursor) {
    unsigned first = current(cursor);
    cursor->index++;
    switch (first) {
    case 'h':
        return skip_if(cursor, 'h') ? CHAR_SIZED : SHORT_SIZED;
    case 'l':
        return skip_if(cursor, 'l') ? WORD_SIZED : LONG_SIZED;
    case 'z':
    case 'Z':
    case 't':
    case 'j':
        return WORD_SIZED;
    case 'L':
    case 'q':
        return CAPITAL_L;
    default:
        cursor->index--;
        return PLAIN;
    }
}

FAST_PATH enum print_kind print_kind_of(unsigned letter, enum print_length length) {
    // clang-format off
    switch (letter) {
    case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'b': case 'B':
    case 'c': case 'C': case 'p':
        return PRINTS_WORD;
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
        if (length == CAPITAL_L) {
            return PRINTS_LONG_DOUBLE;
        }
        return length == PLAIN || length == LONG_SIZED ? PRINTS_DOUBLE : PRINTS_UNKNOWN;
    case 's': case 'S':
        return length == PLAIN || length == LONG_SIZED ? PRINTS_STRING : PRINTS_UNKNOWN;
    case 'n':
        return length == CAPITAL_L ? PRINTS_UNKNOWN : PRINTS_COUNT;
    case '%': case 'm':
        return PRINTS_NO_ARGUMENT;
    default:
        return PRINTS_UNKNOWN;
    }
    // clang-format on
}

FAST_PATH size_t count_size(enum print_length length) {
    if (length == CHAR_SIZED || length == SHORT_SIZED) {
        return length == CHAR_SIZED ? sizeof(char) : sizeof(short);
    }
    return length == PLAIN ? sizeof(int) : sizeof(long);
}

// The cursor is just past a '%'. It is of no use after an unknown conversion.
FAST_PATH struct print_conversion read_print_conversion(struct cursor *cursor) {
    struct print_conversion conversion = {
        .width_position = NO_ARGUMENT, .precision_position = NO_ARGUMENT, .precision = UNLIMITED};
    read_print_fields(cursor, &conversion);
    unsigned modifier = current(cursor);
    enum print_length length = read_print_length(cursor);
    unsigned letter = current(cursor);
    cursor->index++;
    conversion.kind = print_kind_of(letter, length);
    if (UNLIKELY(any_is_registered()) && (is_registered(modifier) || is_registered(letter))) {
        conversion.kind = PRINTS_UNKNOWN;
    }
    if (conversion.kind == PRINTS_STRING) {
        conversion.width = letter == 'S' || length == LONG_SIZED ? WIDE : NARROW;
    } else if (conversion.kind == PRINTS_COUNT) {
        conversion.size = count_size(length);
    }
    return conversion;
}
