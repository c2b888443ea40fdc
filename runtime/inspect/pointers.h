// Finds the words that point into one block.
#pragma once

#include "inspect/scan.h"
#include "moat.h"

enum { MOST_POINTERS = 1 << 20 }; // more are counted, but not listed

struct pointers {
    size_t count;
    moat_pointer listed[MOST_POINTERS];
};

struct pointer_search {
    struct scan scan; // its result is a struct pointers
    uintptr_t inverse_target;
};

// As scan_run, and followed by scan_release. EINVAL if the address is in no live block.
// It is given inverted, so that Moat's own copies are not found.
int pointers_find(struct pointer_search *search, uintptr_t inverse_target, uintptr_t floor);
