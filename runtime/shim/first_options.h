// The options that a process starts with: the config file's, and then those of MOAT_OPTIONS.
#pragma once

#include "options/options.h"

// Names each mistake on standard error, and acts on enabled and memory_tags. `environment` is NULL
// if the loader has called before there is one, and then the options are the defaults.
struct options first_options(char **environment, bool has_checked_code);

// An option_complaint for standard error.
void print_complaint(const char *problem, void *context);
