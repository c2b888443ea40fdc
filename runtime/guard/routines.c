#include "guard/routines.h"

// The loader relocates a preloaded library late, after it has run the IFUNC resolvers of the
// others. Those may call a string function, at a time when Moat can call nothing outside itself.
static bool is_relocated(void) {
    static const volatile void *volatile self = &self;
    return self == &self;
}

// For that time. Volatile, so that the compiler does not turn the loops into calls.
typedef volatile unsigned char *early_bytes;

static void *early_memmove(void *to, const void *from, size_t count) {
    for (size_t step = 0; step < count; step++) {
        size_t index = (uintptr_t)to < (uintptr_t)from ? step : count - 1 - step;
        ((early_bytes)to)[index] = ((early_bytes)from)[index];
    }
    return to;
}

static void *early_memset(void *to, int byte, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ((early_bytes)to)[index] = (unsigned char)byte;
    }
    return to;
}

static int early_memcmp(const void *one, const void *other, size_t count) {
    int order = 0;
    for (size_t index = 0; index < count && order == 0; index++) {
        order = ((early_bytes)one)[index] - ((early_bytes)other)[index];
    }
    return order;
}

static void *early_memchr(const void *bytes, int byte, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (((early_bytes)bytes)[index] == (unsigned char)byte) {
            return (char *)bytes + index;
        }
    }
    return NULL;
}

static size_t early_strnlen(const char *text, size_t limit) {
    const char *end = early_memchr(text, '\0', limit);
    return end != NULL ? (size_t)(end - text) : limit;
}

static size_t early_strlen(const char *text) {
    return early_strnlen(text, SIZE_MAX);
}

static char *early_strchr(const char *text, int byte) {
    return early_memchr(text, byte, early_strlen(text) + 1);
}

static int early_strncmp(const char *one, const char *other, size_t limit) {
    return early_memcmp(one, other, min_size(limit, early_strnlen(one, limit) + 1));
}

static int early_strcmp(const char *one, const char *other) {
    return early_strncmp(one, other, SIZE_MAX);
}

// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists
#define DEFINE_ROUTINE(result, name, parameters, arguments)                                  \
    uintptr_t distance_to_##name;                                                            \
    result first_##name parameters {                                                         \
        if (!is_relocated()) {                                                               \
            return early_##name arguments;                                                   \
        }                                                                                    \
        POKE(distance_to_##name, (uintptr_t)next_function(#name) - (uintptr_t)first_##name); \
        return ROUTINE(name) arguments;                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

EACH_ROUTINE(DEFINE_ROUTINE)
