// The functions that are called most. Each is kept as its distance from a function that
// looks it up, so that a call tests nothing, and works even before the loader has relocated Moat.
#pragma once

#include "os/next.h"

#include <stdio.h>

// Always glibc's own. Each stands in for several names, so a library's memmove that calls memcpy,
// or its strnlen that calls strlen, would come back to itself without end.
#define STRING_ROUTINES(X, lookup)                                                               \
    X(lookup, void *, memmove, (void *to, const void *from, size_t count), (to, from, count))    \
    X(lookup, void *, memset, (void *to, int byte, size_t count), (to, byte, count))             \
    X(lookup, int, memcmp, (const void *one, const void *other, size_t count),                   \
      (one, other, count))                                                                       \
    X(lookup, void *, memchr, (const void *bytes, int byte, size_t count), (bytes, byte, count)) \
    X(lookup, size_t, strlen, (const char *text), (text))                                        \
    X(lookup, size_t, strnlen, (const char *text, size_t limit), (text, limit))                  \
    X(lookup, char *, strchr, (const char *text, int byte), (text, byte))                        \
    X(lookup, int, strcmp, (const char *one, const char *other), (one, other))                   \
    X(lookup, int, strcasecmp, (const char *one, const char *other), (one, other))               \
    X(lookup, int, strncasecmp, (const char *one, const char *other, size_t limit),              \
      (one, other, limit))                                                                       \
    X(lookup, int, strncmp, (const char *one, const char *other, size_t limit), (one, other, limit))

#define STREAM_ROUTINES(X, lookup)                                                              \
    X(lookup, size_t, fwrite, (const void *from, size_t size, size_t count, FILE *stream),      \
      (from, size, count, stream))                                                              \
    X(lookup, size_t, fwrite_unlocked,                                                          \
      (const void *from, size_t size, size_t count, FILE *stream), (from, size, count, stream)) \
    X(lookup, int, fputs, (const void *text, FILE *stream), (text, stream))                     \
    X(lookup, int, fputs_unlocked, (const void *text, FILE *stream), (text, stream))

// NOLINTBEGIN(bugprone-macro-parentheses): a parameter list
#define DECLARE_ROUTINE(lookup, result, name, parameters, arguments) \
    INTERNAL result first_##name parameters;                         \
    INTERNAL uintptr_t distance_to_##name;
// NOLINTEND(bugprone-macro-parentheses)

STRING_ROUTINES(DECLARE_ROUTINE, )
STREAM_ROUTINES(DECLARE_ROUTINE, )

#define ROUTINE(name) \
    ((__typeof__(first_##name) *)((uintptr_t)first_##name + PEEK(distance_to_##name)))
