// Pieces of the text that the user typed.
#pragma once

#include "os/base.h"

// Not terminated.
struct slice {
    const char *bytes;
    size_t length;
};

bool is_blank(char byte);
struct slice trimmed(const char *start, const char *end);
bool spells(struct slice typed, const char *word);
// Decimal digits and nothing else.
bool parse_number(struct slice typed, size_t *number);
// If `typed` starts with `prefix`, drops that and returns true.
bool take_prefix(struct slice *typed, const char *prefix);
