// What the printf, scanf and stream families need of narrow and wide strings. Rooms are in bytes.
#pragma once

#include "guard/extent.h"

#include <limits.h>
#include <string.h>

FAST_PATH void set_character(void *text, enum width width, size_t index, unsigned character) {
    if (width == WIDE) {
        ((wchar_t *)text)[index] = (wchar_t)character;
    } else {
        ((char *)text)[index] = (char)character;
    }
}

// Whether a string's terminator lies within `room` bytes.
FAST_PATH bool ends_within(const void *text, enum width width, size_t room) {
    size_t limit = characters_in(room, width);
    return room == UNLIMITED || length_up_to(text, limit, width) < limit;
}

// The bytes of a string's whole characters in `room`, and one character more.
FAST_PATH size_t one_past(size_t room, enum width width) {
    return round_down(room, width) + width;
}

// The terminator suits either width, and the result is a multiple of any alignment.
FAST_PATH size_t terminated_bytes(size_t room) {
    return round_up(one_past(room, WIDE) + WIDE, _Alignof(max_align_t));
}

// Copies a string that does not end in its room to terminated_bytes(room) bytes at `copy`.
static inline void *copy_terminated(void *copy, const void *text, enum width width, size_t room) {
    size_t kept = round_down(room, width);
    ROUTINE(memmove)(copy, text, kept);
    ROUTINE(memset)((char *)copy + kept, 0, terminated_bytes(room) - kept);
    return copy;
}

// A place in a format.
struct cursor {
    const void *text;
    enum width width;
    size_t index;
};

FAST_PATH unsigned current(const struct cursor *cursor) {
    return (unsigned)character_at(cursor->text, cursor->index, cursor->width);
}

FAST_PATH bool skip_if(struct cursor *cursor, unsigned character) {
    bool matches = current(cursor) == character;
    cursor->index += matches;
    return matches;
}

// Moves past the next '%'. False at the format's end.
FAST_PATH bool skip_to_conversion(struct cursor *cursor) {
    for (unsigned next; (next = current(cursor)) != '%'; cursor->index++) {
        if (next == '\0') {
            return false;
        }
    }
    cursor->index++;
    return true;
}

FAST_PATH bool at_digit(const struct cursor *cursor) {
    return current(cursor) - '0' < 10;
}

#define HUGE_NUMBER ((size_t)INT_MAX + 1)

// 0 if there are no digits, and HUGE_NUMBER if they pass an int.
FAST_PATH size_t read_number(struct cursor *cursor) {
    size_t number = 0;
    for (; at_digit(cursor); cursor->index++) {
        number = min_size(number * 10 + current(cursor) - '0', HUGE_NUMBER);
    }
    return number;
}

// Reads "N$". Gives 0, and stays in place, if that is not what follows.
FAST_PATH size_t read_position(struct cursor *cursor) {
    if (!at_digit(cursor)) {
        return 0;
    }
    size_t start = cursor->index;
    size_t position = read_number(cursor);
    if (position != 0 && skip_if(cursor, '$')) {
        return position;
    }
    cursor->index = start;
    return 0;
}
