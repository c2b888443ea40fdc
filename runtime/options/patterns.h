// The value of the option `suppress`: the place of a list such as "function:old_*;module:lib?.so".
#pragma once

#include "options/slice.h"

enum { NO_PATTERNS };

// An option_parser.
const char *patterns_parse(struct slice typed, size_t *value);

bool patterns_name_functions(size_t value);
// A C++ function matches with or without its parameters.
bool patterns_match_function(size_t value, const char *function);
// A pattern with a slash is for the whole path, and any other for its last part.
bool patterns_match_module(size_t value, const char *path);

// What follows the last slash.
const char *last_part_of(const char *path);

// One pattern against a file's name, or its whole path if the pattern has a slash. In either case.
bool pattern_names_file(struct slice pattern, const char *path);
