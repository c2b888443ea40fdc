#include "guard/routines.h"

// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists
#define FIRST_CALL(result, name, parameters, arguments) \
    static result first_##name parameters {             \
        POKE(routines.name, next_function(#name));      \
        return ROUTINE(name) arguments;                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

EACH_ROUTINE(FIRST_CALL)

#define FIRST_VALUE(result, name, parameters, arguments) first_##name,

struct routines routines = {EACH_ROUTINE(FIRST_VALUE)};
