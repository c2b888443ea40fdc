// The functions that Moat's own stand in front of: glibc's, or another preloaded library's.
#pragma once

#include "os/base.h"

// The default version of `name` in the first library after Moat that has it, or else glibc's.
// Takes no lock, calls no malloc, keeps errno, and works before any constructor has run.
void *next_function(const char *name);

// As a pointer of the right type, looked up on first use.
#define NEXT(name)                                  \
    ({                                              \
        static __typeof__(name) *next_cached;       \
        __auto_type next_found = PEEK(next_cached); \
        if (UNLIKELY(next_found == NULL)) {         \
            next_found = next_function(#name);      \
            POKE(next_cached, next_found);          \
        }                                           \
        next_found;                                 \
    })
