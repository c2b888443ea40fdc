// One call of the scanf family.
#pragma once

#include "guard/scan_format.h"

#include <stdio.h>
#include <stdlib.h>

// glibc's vfscanf, vsscanf or one of their wide forms.
typedef int scanner(const void *source, const void *format, va_list arguments);

struct scanning {
    struct call call;
    scanner *scan;
    enum dialect dialect;
    enum width width; // of the format and the source
    bool is_stream;
    const void *source;
    const void *format;
};

// Makes the call one conversion at a time, each within its room.
// The source and the format are sound, and every conversion is known.
int scan_in_steps(const struct scanning *scanning, va_list arguments);

// Whether the target has room for all that glibc could make of `available` characters.
static inline bool always_fits(const struct scanning *scanning,
                               const struct scan_conversion *conversion, size_t room,
                               size_t available) {
    bool is_text = scans_text(conversion);
    bool refuses_null = is_text || conversion->kind == SCANS_ALLOCATED;
    if (room == UNLIMITED || conversion->is_suppressed ||
        (refuses_null && conversion->target == NULL)) {
        return true;
    }
    if (!is_text) {
        return room >= conversion->size;
    }
    // Where glibc encodes, it ends a string with an encoded zero and a plain one.
    size_t terminators = conversion->kind == SCANS_CHARACTERS ? 0 : 1;
    bool encodes = conversion->size < scanning->width;
    size_t characters = min_size(conversion->limit, available);
    return characters != UNLIMITED &&
           (encodes ? (characters + 2 * terminators) * MB_CUR_MAX
                    : (characters + terminators) * conversion->size) <= room;
}
