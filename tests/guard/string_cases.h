#pragma once

#include <stdlib.h>
#include <string.h>

#include "support/probes.h"
#include "support/violations.h"

#define REQUIRE_CUT(function, access) REQUIRE_VIOLATION("overflow", function, access, MOAT_BLOCKED)

// With no terminator.
static inline char *block_of(const char *text) {
    size_t length = strlen(text);
    return memcpy(malloc(length), text, length); // NOLINT(bugprone-not-null-terminated-result)
}
