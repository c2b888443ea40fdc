// The next definitions that are called most. Each is kept as its distance from a function that
// looks it up, so that a call tests nothing, and works even before the loader has relocated Moat.
#pragma once

#include "os/next.h"

#define EACH_ROUTINE(X)                                                                     \
    X(void *, memmove, (void *to, const void *from, size_t count), (to, from, count))       \
    X(void *, memset, (void *to, int byte, size_t count), (to, byte, count))                \
    X(int, memcmp, (const void *one, const void *other, size_t count), (one, other, count)) \
    X(void *, memchr, (const void *bytes, int byte, size_t count), (bytes, byte, count))    \
    X(size_t, strlen, (const char *text), (text))                                           \
    X(size_t, strnlen, (const char *text, size_t limit), (text, limit))                     \
    X(char *, strchr, (const char *text, int byte), (text, byte))                           \
    X(int, strcmp, (const char *one, const char *other), (one, other))                      \
    X(int, strncmp, (const char *one, const char *other, size_t limit), (one, other, limit))

// NOLINTBEGIN(bugprone-macro-parentheses): a parameter list
#define DECLARE_ROUTINE(result, name, parameters, arguments) \
    INTERNAL result first_##name parameters;                 \
    INTERNAL uintptr_t distance_to_##name;
// NOLINTEND(bugprone-macro-parentheses)

EACH_ROUTINE(DECLARE_ROUTINE)

#define ROUTINE(name) \
    ((__typeof__(first_##name) *)((uintptr_t)first_##name + PEEK(distance_to_##name)))
