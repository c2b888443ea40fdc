// The functions that Moat's own stand in front of: glibc's, or another preloaded library's.
#pragma once

#include "os/base.h"

// Both take no lock, call no malloc and no string function, keep errno, and work even before the
// loader has relocated Moat. They give NULL for a name that does not exist.

// The default version of `name` in the first library between Moat and glibc that has it, or else
// glibc's.
void *next_function(const char *name);
// glibc's own, whoever stands in front of it.
void *libc_function(const char *name);

#define NEXT_ONCE(name, lookup)                     \
    ({                                              \
        static __typeof__(name) *next_cached;       \
        __auto_type next_found = PEEK(next_cached); \
        if (UNLIKELY(next_found == NULL)) {         \
            next_found = lookup;                    \
            POKE(next_cached, next_found);          \
        }                                           \
        next_found;                                 \
    })

// As a pointer of the right type, looked up on first use.
#define NEXT(name) NEXT_ONCE(name, next_function(#name))
