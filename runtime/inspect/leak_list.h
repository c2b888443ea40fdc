// The leaks of one heap, for the functions of moat.h.
#pragma once

#include "inspect/census.h"
#include "moat.h"

// As census_take, but the listing keeps only the leaks of the heap with this number, and of
// `stretch` unless that is NULL. Those without a stack come first; then the order of allocation.
int leak_list_take(struct census *census, size_t heap, const moat_stretch *stretch,
                   uintptr_t floor);

// 0 or an errno value.
int leak_list_print(const struct listing *listing, int descriptor);
