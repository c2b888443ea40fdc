// Finds the valid word that is nearest to what the user typed.
#pragma once

#include "options/slice.h"

struct nearest {
    const char *word; // NULL until one has been considered
    size_t distance;
};

void nearest_consider(struct nearest *nearest, struct slice typed, const char *word);
