// What the parser needs to know about each option.
#pragma once

#include "options/options.h"
#include "options/slice.h"

enum { MOST_WORDS = 4 };

struct option_word {
    const char *word; // NULL after the last
    size_t value;
};

// Parses a value that is neither a word nor a number. Returns NULL, or what is wrong with it: an
// empty string if it has none of the forms that the option takes.
typedef const char *option_parser(struct slice typed, size_t *value);

struct option_rule {
    struct option_text text;
    struct option_word words[MOST_WORDS + 1];
    // Decimal numbers in this range are values too, unless `highest` is 0.
    size_t lowest;
    size_t highest;
    option_parser *parse; // may be NULL
};

INTERNAL const struct option_rule option_rules[OPTION_COUNT];
