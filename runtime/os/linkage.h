// Which of the two libraries this is. Only the shared one has the guard's wrappers.
#pragma once

#include "os/base.h"

INTERNAL const bool guard_is_linked __attribute__((weak)); // the guard defines it

static inline bool is_shared_library(void) {
    return &guard_is_linked != NULL;
}
