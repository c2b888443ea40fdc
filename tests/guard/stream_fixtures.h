// What the tests of printf, scanf and streams share.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "support/probes.h"
#include "support/violations.h"

// The tests misuse formats and sizes on purpose.
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-extra-args"

#define REQUIRE_TEXT(found, wanted) require_text(__FILE__, __LINE__, found, wanted)
void require_text(const char *file, int line, const char *found, const char *wanted);

#define REQUIRE_OVERFLOW(function, access) \
    REQUIRE_VIOLATION("overflow", function, access, MOAT_BLOCKED)

// A block full of '#', whose size the compiler cannot see. It is never freed, and the check of the
// heap at the end of each scenario finds any store past it.
void *block_of(size_t size);
// A block with these bytes, and no terminator unless they have one.
void *block_with(const void *bytes, size_t size);
#define UNTERMINATED(literal) block_with(literal, sizeof(literal) - sizeof((literal)[0]))
// A freed block that held a string.
void *stale_block(void);

// A stream on a file in memory, at its start. It has no orientation yet.
FILE *stream_with(const void *bytes, size_t size);
FILE *stream_of(const char *text);
// All that a stream's file holds. The text lasts until the next call.
const char *contents_of(FILE *stream);

void use_utf8(void);

// A function by the name of its symbol, which headers may hide or redirect.
typedef int any_function(const void *first, ...);
any_function *function_named(const char *name);
// The same in glibc itself, past the guard.
any_function *glibc_function(const char *name);

// Runs `overflow` on a block of 24 bytes whose neighbour follows at once. It must write 40 or more.
// Requires that the neighbour is hit with check_libc=off, and only then.
void require_harm_only_without_the_guard(void (*overflow)(char *block));
