#include "string_reference.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TWINS(narrow, wide, ...) \
    {narrow, __VA_ARGS__}, {     \
        wide, __VA_ARGS__        \
    }
#define WITH_CHK(name, family, arguments, result)       \
    {name, family, arguments, result}, {                \
        "__" name "_chk", family, arguments "k", result \
    }
#define WRITERS(narrow, wide, ...) WITH_CHK(narrow, __VA_ARGS__), WITH_CHK(wide, __VA_ARGS__)

const struct function functions[] = {
    WRITERS("memcpy", "wmemcpy", MEMORY_COPY, "abn", 'p'),
    WRITERS("memmove", "wmemmove", MEMORY_COPY, "abn", 'p'),
    WRITERS("mempcpy", "wmempcpy", MEMORY_COPY, "abn", 'p'),
    {"bcopy", MEMORY_COPY, "ban", '-'},
    WRITERS("memset", "wmemset", FILL, "acn", 'p'),
    WITH_CHK("explicit_bzero", FILL, "an", '-'),
    {"bzero", FILL, "an", '-'},
    {"memfrob", FILL, "an", 'p'},
    WRITERS("strcpy", "wcscpy", STRING_COPY, "ab", 'p'),
    WRITERS("stpcpy", "wcpcpy", STRING_COPY, "ab", 'p'),
    WRITERS("strncpy", "wcsncpy", PADDED_COPY, "abn", 'p'),
    WRITERS("stpncpy", "wcpncpy", PADDED_COPY, "abn", 'p'),
    WRITERS("strcat", "wcscat", APPEND, "ab", 'p'),
    WRITERS("strncat", "wcsncat", APPEND, "abn", 'p'),
    TWINS("strlen", "wcslen", LENGTH, "a", 'z'),
    TWINS("strnlen", "wcsnlen", LENGTH, "an", 'z'),
    TWINS("memcmp", "wmemcmp", MEMORY_ORDER, "abn", 's'),
    {"bcmp", MEMORY_ORDER, "abn", 's'},
    TWINS("strcmp", "wcscmp", STRING_ORDER, "ab", 's'),
    TWINS("strncmp", "wcsncmp", STRING_ORDER, "abn", 's'),
    TWINS("strcasecmp", "wcscasecmp", BLIND_ORDER, "ab", 's'),
    TWINS("strncasecmp", "wcsncasecmp", BLIND_ORDER, "abn", 's'),
    TWINS("strcasecmp_l", "wcscasecmp_l", BLIND_ORDER, "abl", 's'),
    TWINS("strncasecmp_l", "wcsncasecmp_l", BLIND_ORDER, "abnl", 's'),
    TWINS("strcoll", "wcscoll", STRING_ORDER, "ab", 's'),
    TWINS("strcoll_l", "wcscoll_l", STRING_ORDER, "abl", 's'),
    {"strverscmp", VERSION_ORDER, "ab", 's'},
    TWINS("memchr", "wmemchr", MEMORY_SEARCH, "acn", 'p'),
    {"memrchr", BACKWARD_SEARCH, "acn", 'p'},
    TWINS("strchr", "wcschr", FIRST_SEARCH, "ac", 'p'),
    {"index", FIRST_SEARCH, "ac", 'p'},
    TWINS("strchrnul", "wcschrnul", SEARCH_OR_END, "ac", 'p'),
    TWINS("strrchr", "wcsrchr", LAST_SEARCH, "ac", 'p'),
    {"rindex", LAST_SEARCH, "ac", 'p'},
    {"memmem", MEMORY_SUBSTRING, "anbm", 'p'},
    TWINS("strstr", "wcsstr", SUBSTRING, "ab", 'p'),
    {"wcswcs", SUBSTRING, "ab", 'p'},
    {"strcasestr", BLIND_SUBSTRING, "ab", 'p'},
    TWINS("strspn", "wcsspn", SPAN, "ab", 'z'),
    TWINS("strcspn", "wcscspn", OTHER_SPAN, "ab", 'z'),
    TWINS("strpbrk", "wcspbrk", MEMBER_SEARCH, "ab", 'p'),
    TWINS("strtok_r", "wcstok", TOKEN, "abr", 'p'),
    {"strtok", TOKEN, "ab", 'p'},
};

const size_t function_count = sizeof functions / sizeof *functions;

const char *reported_name(const struct function *function) {
    static char name[32];
    if (function->name[0] != '_') {
        return function->name;
    }
    snprintf(name, sizeof name, "%.*s", (int)(strlen(function->name) - strlen("___chk")),
             function->name + strlen("__"));
    return name;
}

size_t width_of(const struct function *function) {
    return reported_name(function)[0] == 'w' ? sizeof(wchar_t) : 1;
}

wchar_t character(const void *text, size_t index, size_t width) {
    return width == 1 ? ((const unsigned char *)text)[index] : ((const wchar_t *)text)[index];
}

void set_character(void *text, size_t index, size_t width, wchar_t value) {
    if (width == 1) {
        ((char *)text)[index] = (char)value;
    } else {
        ((wchar_t *)text)[index] = value;
    }
}

static struct operands given;
static size_t width;
static bool is_blind;

static wchar_t seen_at(const void *text, size_t index) {
    wchar_t next = character(text, index, width);
    return is_blind ? tolower((int)next) : next;
}

#define A(index) seen_at(given.a, index)
#define B(index) seen_at(given.b, index)

// The first `at`, from `start` on, for which the condition holds.
#define FIRST(start, condition) \
    ({                          \
        size_t at = start;      \
        while (!(condition)) {  \
            at++;               \
        }                       \
        at;                     \
    })

static size_t least(size_t first, size_t second) {
    return first < second ? first : second;
}

static bool is_in_b(wchar_t next) {
    size_t stop = FIRST(0, B(at) == 0 || B(at) == next);
    return B(stop) != 0;
}

static bool matches_at(size_t start, size_t length) {
    size_t stop = FIRST(0, at == length || A(start + at) != B(at));
    return stop == length;
}

// Up to the end of the first match, or else `all`.
static size_t substring_reach(size_t count, size_t length, size_t all) {
    size_t start = FIRST(0, at + length > count || matches_at(at, length));
    return start + length > count ? all : start + length;
}

static size_t span_end(size_t start, bool of_members) {
    return FIRST(start, A(at) == 0 || is_in_b(A(at)) != of_members);
}

struct touched touched_by(const struct function *function, struct operands operands) {
    given = operands;
    width = width_of(function);
    is_blind = function->family == BLIND_ORDER || function->family == BLIND_SUBSTRING;
    size_t n = strchr(function->arguments, 'n') != NULL ? given.n : SIZE_MAX;
    size_t a = FIRST(0, A(at) == 0);
    size_t b = FIRST(0, B(at) == 0);
    size_t both = 0;
    switch (function->family) {
    case MEMORY_COPY:
        return (struct touched){n, n};
    case FILL:
    case BACKWARD_SEARCH:
        return (struct touched){n, 0};
    case STRING_COPY:
        return (struct touched){b + 1, b + 1};
    case PADDED_COPY:
        return (struct touched){n, least(n, b + 1)};
    case APPEND:
        return (struct touched){n == 0 ? 0 : a + least(n, b) + 1, least(n, b + 1)};
    case LENGTH:
    case LAST_SEARCH:
        return (struct touched){least(n, a + 1), 0};
    case MEMORY_ORDER:
        both = least(n, FIRST(0, at == n || A(at) != B(at)) + 1);
        return (struct touched){both, both};
    case STRING_ORDER:
    case BLIND_ORDER:
        both = least(n, FIRST(0, A(at) == 0 || A(at) != B(at)) + 1);
        return (struct touched){both, both};
    case VERSION_ORDER:
        both = FIRST(0, A(at) == 0 || A(at) != B(at));
        both = FIRST(both, !isdigit((int)A(at)) || !isdigit((int)B(at))) + 1;
        return (struct touched){both, both};
    case MEMORY_SEARCH:
        return (struct touched){least(n, FIRST(0, at == n || A(at) == given.c) + 1), 0};
    case FIRST_SEARCH:
    case SEARCH_OR_END:
        return (struct touched){FIRST(0, A(at) == 0 || A(at) == given.c) + 1, 0};
    case MEMORY_SUBSTRING:
        return given.m > n ? (struct touched){0, 0}
                           : (struct touched){substring_reach(n, given.m, n), given.m};
    case SUBSTRING:
    case BLIND_SUBSTRING:
        return (struct touched){substring_reach(a, b, a + 1), b + 1};
    case TOKEN:
        return (struct touched){span_end(span_end(0, true), false) + 1, b + 1};
    default:
        return (struct touched){span_end(0, function->family == SPAN) + 1, b + 1};
    }
}
