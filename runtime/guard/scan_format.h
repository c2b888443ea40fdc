// The conversions of a scanf format, as glibc reads them.
#pragma once

#include "guard/characters.h"

#include <stdarg.h>

// GNU reads "%as" as "%ms". C23 adds binary numbers.
enum dialect { DIALECT_GNU, DIALECT_C99, DIALECT_C23 };

enum scan_kind {
    SCANS_UNKNOWN,
    SCANS_PERCENT,
    SCANS_NUMBER,
    SCANS_COUNT,
    SCANS_ALLOCATED, // the target receives a pointer
    SCANS_CHARACTERS,
    SCANS_WORD,
    SCANS_SET,
};

struct scan_conversion {
    enum scan_kind kind;
    bool is_suppressed;
    size_t size;  // of a text's characters, or of any other target
    size_t limit; // UNLIMITED if there is none
    void *target; // NULL if it is suppressed
    // Places in the format:
    size_t percent;
    size_t flags;  // after any position
    size_t length; // after the width
    size_t letter; // after the length
};

// A walk over a format and its arguments.
struct scan_walk {
    struct cursor cursor;
    enum dialect dialect;
    va_list arguments;
};

// Moves past the next conversion, and takes its target. False at the format's end.
// The walk is of no use after an unknown conversion.
bool next_scan_conversion(struct scan_walk *walk, struct scan_conversion *conversion);

static inline bool scans_text(const struct scan_conversion *conversion) {
    return conversion->kind >= SCANS_CHARACTERS;
}
