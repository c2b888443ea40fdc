// The next definitions that are called most. Each pointer starts at a function that looks the real
// one up and replaces it, so that a call tests nothing.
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

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define ROUTINE_FIELD(result, name, parameters, arguments) result(*name) parameters;

struct routines {
    EACH_ROUTINE(ROUTINE_FIELD)
};

INTERNAL struct routines routines;

#define ROUTINE(name) PEEK(routines.name)
