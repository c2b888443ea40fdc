// The functions that Moat's own stand in front of: glibc's, or another preloaded library's.
#pragma once

#include "os/base.h"

// All take no lock, call no malloc and no string function, keep errno, and work before any
// constructor has run. They give NULL for a name or a version that does not exist.

// The default version of `name` in the first library between Moat and glibc that has it, or else
// glibc's.
void *next_function(const char *name);
// The same in a named version, such as "GLIBC_2.2.5".
void *next_version(const char *name, const char *version);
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
#define NEXT_VERSION(name, version) NEXT_ONCE(name, next_version(#name, version))
