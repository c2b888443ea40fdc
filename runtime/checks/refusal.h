// What follows when checked code is about to make a bad access.
#pragma once

#include "checks/object.h"

// So many in a row at one place abort, since a loop whose stores are dropped may never end. A row
// ends after a second without any.
enum { LONGEST_ROW = 1000 * 1000 };

struct attempt {
    struct object scope;
    char *address;
    size_t bytes;
    size_t access; // the flags of moat/checked_code.h
    struct call call;
};

struct part {
    size_t offset;
    size_t bytes;
};

struct part part_that_fits(struct attempt attempt);

// Reports, and returns only if the program is to go on.
void refuse_attempt(struct attempt attempt);
// The same, and gives the address to use instead. `last` and `value` are as for __moat_check.
void *refuse_access(struct attempt attempt, size_t last, const void *value);
