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
bool is_quote(char byte);
// Without the pair of quotes around it, if it has one.
struct slice unquoted(struct slice typed);

// Words are compared in either case, by ASCII's rules whatever the locale.
bool is_same_letter(char first, char second);
bool spells(struct slice typed, const char *word);
// Decimal digits and nothing else.
bool parse_number(struct slice typed, size_t *number);
// If `typed` starts with `prefix`, drops that and returns true.
bool take_prefix(struct slice *typed, const char *prefix);
