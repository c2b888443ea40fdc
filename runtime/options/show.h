// An option's value, as it would be typed.
#pragma once

#include "options/options.h"
#include "os/text.h"

// Enough for the longest list of patterns, even if it is all commas.
enum { OPTION_VALUE_BYTES = 8192 };

void option_add_value(struct text *text, enum option option, size_t value);
// "key=value" and a newline, for each key that was given explicitly.
void options_add_named(struct text *text, const struct options *options);
