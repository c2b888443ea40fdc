// One call of the printf family.
#pragma once

#include "guard/characters.h"

#include <stdarg.h>

struct printing;

// Hands a format and arguments that are known to be sound to glibc.
typedef int printer(struct printing *printing, const void *format, va_list arguments);

struct printing {
    struct call call;
    printer *print;
    void *next;       // the v form that `print` calls, unless the target is a buffer
    enum width width; // of the format
    bool is_fortified;
    int flag;     // of a _chk form
    void *target; // a stream, a buffer, an obstack, or the place for asprintf's result
    int number;   // a descriptor or a priority

    // Only for a buffer:
    bool has_limit;
    size_t limit; // the caller's, in characters; UNLIMITED for sprintf
    size_t known; // the compiler's, in characters
    size_t room;  // in bytes, and no more than is known

    // What the check of the arguments found:
    bool reads_target; // the target's first character is part of the format or of a string
    bool is_unchecked; // the arguments could not be told apart
};

// Whether all is plainly well with a narrow format and its arguments, and no string in the heap
// reaches `target`. False says only that the full check is needed.
bool print_passes(const char *format, va_list arguments, const void *target);

// Checks the format and what its arguments point to, reports, and prints what is sound.
int print_checked(struct printing *printing, const void *format, va_list arguments);

// The same for sprintf, snprintf and swprintf, whose target is checked too.
int print_to_buffer(struct printing *printing, const void *format, va_list arguments);

// The rest of print_checked, once the format itself is sound.
int print_by_table(struct printing *printing, const void *format, va_list arguments);

// Whether glibc, printing `string`, stays within `room`.
bool string_is_sound(struct printing *printing, const void *string, enum width width, size_t room,
                     size_t precision);

// A negative precision is none.
FAST_PATH size_t precision_from(int argument) {
    return argument < 0 ? UNLIMITED : (size_t)argument;
}
