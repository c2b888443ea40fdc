// What the memory and string families share. A narrow function and its wide twin are one routine,
// which takes the `width` of a character. Counts, lengths and rooms here are in characters.
#pragma once

#include "guard/check.h"
#include "guard/routines.h"

#include <wchar.h>

enum width { NARROW = sizeof(char), WIDE = sizeof(wchar_t) };

// Another name for a wrapper in the same file.
#define GUARDED_ALIAS(name, original)                                   \
    EXPORT __typeof__(guarded_##original) guarded_##name __asm__(#name) \
        __attribute__((alias(#original)))

// Defines `name` and its _chk form. `body` may use `known`.
#define WITH_CHK(result, name, body, ...)                        \
    GUARDED(result, name, __VA_ARGS__) {                         \
        const size_t known = UNLIMITED;                          \
        return body;                                             \
    }                                                            \
    GUARDED(result, __##name##_chk, __VA_ARGS__, size_t known) { \
        return body;                                             \
    }

FAST_PATH size_t characters_in(size_t bytes, enum width width) {
    return width == NARROW || bytes == UNLIMITED ? bytes : bytes / WIDE;
}

// For a report, so it stops at the largest size.
FAST_PATH size_t bytes_in(size_t count, enum width width) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, (size_t)width, &bytes) ? SIZE_MAX : bytes;
}

FAST_PATH size_t character_room(const void *pointer, enum width width) {
    return characters_in(room_for(pointer), width);
}

FAST_PATH void *advanced(const void *text, size_t count, enum width width) {
    return (void *)((uintptr_t)text + count * width);
}

FAST_PATH wchar_t character_at(const void *text, size_t index, enum width width) {
    return width == NARROW ? ((const unsigned char *)text)[index] : ((const wchar_t *)text)[index];
}

FAST_PATH void end_string_at(void *text, size_t index, enum width width) {
    if (width == NARROW) {
        ((char *)text)[index] = '\0';
    } else {
        ((wchar_t *)text)[index] = L'\0';
    }
}

// These two check nothing.

// strnlen. The limit may be UNLIMITED.
FAST_PATH size_t length_up_to(const void *text, size_t limit, enum width width) {
    if (limit > PTRDIFF_MAX / WIDE) {
        return width == NARROW ? ROUTINE(strlen)(text) : NEXT(wcslen)(text);
    }
    return width == NARROW ? ROUTINE(strnlen)(text, limit) : NEXT(wcsnlen)(text, limit);
}

FAST_PATH void *find_among(const void *text, wchar_t wanted, size_t count, enum width width) {
    return width == NARROW ? ROUTINE(memchr)(text, (int)wanted, count)
                           : NEXT(wmemchr)(text, wanted, count);
}

// A reader would have gone on beyond the `room` of `text`.
void report_read_beyond(struct call call, const void *text, size_t room, enum width width);

struct extent {
    size_t length;
    bool is_cut; // by the end of the room, which has been reported
};

// strnlen for a call that reads the whole string, up to `limit`.
struct extent measure_string(const void *text, size_t limit, enum width width, struct call call);

// How many of `count` characters may be written at `to`. Fewer are reported. `known` is the size
// that a _chk form was given, or UNLIMITED.
size_t admit_write(void *to, size_t count, size_t known, enum width width, struct call call);

// A _chk form was asked for more than `known`. With check_libc=off, this ends as glibc's does.
void refuse_fortified(void *to, size_t count, size_t known, enum width width, struct call call);

// Puts `length` characters and a terminator after the first `kept` of `to`, or as many as leave
// room for the terminator. Returns the place of that.
void *put_string(void *to, size_t kept, const void *from, size_t length, size_t known,
                 enum width width, struct call call);

// strndup, on the program's malloc.
void *duplicate_string(const void *text, size_t limit, enum width width, struct call call);
