// Numbers keys from 1, in the order in which they come. All zeros is an empty one.
#pragma once

#include "os/base.h"

struct numbering {
    struct numbered *entries;
    size_t capacity;
    size_t count;
};

// A key is not 0. The number is 0 if the key has none.
size_t numbering_find(const struct numbering *numbering, uintptr_t key);
// For a key that has none. 0 if memory is short.
size_t numbering_add(struct numbering *numbering, uintptr_t key);
void numbering_release(struct numbering *numbering);
