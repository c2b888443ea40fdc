#include "guard/routines.h"

// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists
#define DEFINE_ROUTINE(lookup, result, name, parameters, arguments)                   \
    uintptr_t distance_to_##name;                                                     \
    result first_##name parameters {                                                  \
        POKE(distance_to_##name, (uintptr_t)lookup(#name) - (uintptr_t)first_##name); \
        return ROUTINE(name) arguments;                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

STRING_ROUTINES(DEFINE_ROUTINE, libc_function)
STREAM_ROUTINES(DEFINE_ROUTINE, next_function)
