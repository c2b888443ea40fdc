// enabled=off: allocation goes to whichever library would serve it without Moat.
//
// The fast paths are shut, and the slow ones ask here. A block that is in Moat's heap all the same,
// because it came from moat.h or from before the options were known, stays Moat's.
#pragma once

#include "heap/large.h"
#include "os/next.h"

FAST_PATH bool is_opted_out(void) {
    return UNLIKELY(PEEK(settings.is_opted_out));
}

// Whether a pointer, which may be NULL, is the next allocator's to deal with.
FAST_PATH bool is_left_to_next(const void *pointer) {
    return is_opted_out() && entry_at(unit_of(pointer)) == TAG_FOREIGN;
}

void *allocate_from_next(struct request request);

// Exports `name` for `function`, or for the next library's if the program has opted out and there
// is one.
// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists
#define EXPORT_UNLESS_OPTED_OUT(function, name, result, parameters, arguments)                     \
    static result either_##name parameters {                                                       \
        __auto_type next = is_opted_out() ? NEXT_ONCE(either_##name, next_function(#name)) : NULL; \
        return next != NULL ? next arguments : function arguments;                                 \
    }                                                                                              \
    EXPORT_AS(either_##name, name)
// NOLINTEND(bugprone-macro-parentheses)
