// Prints what the trials found.
#pragma once

#include "trial.h"

#include <stdbool.h>

struct findings {
    const struct image *images;
    size_t count;
    size_t in_view;
    const struct trial *keeping_all;
    const struct trial *gallery;
};

// Returns whether all pixels were the same.
bool print_summary(const struct findings *findings);
void print_checksums(const struct findings *findings);
