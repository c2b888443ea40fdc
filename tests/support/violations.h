// Sees each violation through the callback, so that a test may cause many without a report.
#pragma once

#include "support.h"

struct seen {
    size_t count; // since the last look; the rest is of the first of those
    moat_violation violation;
};

// Turns reports off. From now on nothing aborts: what would is seen as MOAT_ABORTED, and goes on.
void watch_violations(void);
struct seen take_violations(void);

// Since the last look, there was exactly one violation, and it was this. `access` may be NULL.
#define REQUIRE_VIOLATION(kind, function, access, action) \
    require_violation(__FILE__, __LINE__, kind, function, access, action)
#define REQUIRE_NO_VIOLATION() REQUIRE_EQUAL(take_violations().count, 0)

moat_violation require_violation(const char *file, int line, const char *kind, const char *function,
                                 const char *access, moat_action action);
