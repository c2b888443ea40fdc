// Bugs to commit, and ways to read what Moat says about them.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/probes.h"

// Defines a function that is a bug of its own, and has a frame of its own.
#define DOUBLE_FREE(name)                              \
    __attribute__((noinline)) static void name(void) { \
        free(freed(malloc(10)));                       \
        opaque_pointer(#name);                         \
    }

#define REQUIRE_HAS(text, part) require_count(__FILE__, __LINE__, text, part, 1)
#define REQUIRE_COUNT(text, part, count) require_count(__FILE__, __LINE__, text, part, count)
void require_count(const char *file, int line, const char *text, const char *part, size_t count);

__attribute__((format(printf, 1, 2))) void set_formatted(const char *format, ...);

int empty_file(void);
// Each text lasts until the next is asked for.
const char *text_of(int file);
const char *text_at(const char *path);

// Sends reports to a file from now on, those of fork children too.
void capture_reports(void);
// What has come since the last call.
const char *new_reports(void);

// Enters an empty folder, which goes at exit.
void enter_scratch_folder(void);

// Moves Moat's clock on.
void let_seconds_pass(long seconds);
