// The value of the option `record`: a kind, and above it a destination whose path is the folder.
#pragma once

#include "options/destination.h"

enum record_kind { RECORD_OFF, RECORD_LEAKS, RECORD_BLOCKS, RECORD_CALLS, RECORD_SAMPLES };

// An option_parser.
const char *record_parse(struct slice typed, size_t *value);

static inline enum record_kind record_kind(size_t value) {
    return (uint8_t)value;
}
