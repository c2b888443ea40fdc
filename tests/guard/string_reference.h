// What each memory and string function is given, and how much it touches.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum family {
    // These write through their first pointer:
    MEMORY_COPY,
    FILL,
    STRING_COPY,
    PADDED_COPY,
    APPEND,
    // These only read, as far as the checks go:
    LENGTH,
    MEMORY_ORDER,
    STRING_ORDER,
    BLIND_ORDER,
    VERSION_ORDER,
    MEMORY_SEARCH,
    BACKWARD_SEARCH,
    FIRST_SEARCH,
    SEARCH_OR_END,
    LAST_SEARCH,
    MEMORY_SUBSTRING,
    SUBSTRING,
    BLIND_SUBSTRING,
    SPAN,
    OTHER_SPAN,
    MEMBER_SEARCH,
    TOKEN,
};

struct function { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading
    const char *name;
    enum family family;
    // a, b: pointers. n, m: their counts. c: a character. l: a locale. k: the compiler's size.
    // r: the place for the rest.
    const char *arguments;
    char result; // p: a pointer into a. z: a size. s: a sign. -: none
};

extern const struct function functions[];
extern const size_t function_count;

size_t width_of(const struct function *function);
// What a report calls it.
const char *reported_name(const struct function *function);

// In characters. Both strings are followed by enough zeros for any count.
struct operands {
    const void *a;
    const void *b;
    size_t n;
    size_t m;
    wchar_t c;
};

struct touched {
    size_t a;
    size_t b;
};

struct touched touched_by(const struct function *function, struct operands operands);
wchar_t character(const void *text, size_t index, size_t width);
void set_character(void *text, size_t index, size_t width, wchar_t value);
