// The globals of each checked program or library. The loader lets one thread at a time add or
// remove them, and lookups take no lock.
#pragma once

#include "checks/object.h"

enum { MOST_CHECKED_MODULES = 1024 }; // later ones' globals have no record

// Sorts the table, and keeps it.
void globals_add(struct moat_global *first, size_t count);
void globals_remove(const struct moat_global *first);

// The one whose own or spare bytes are at `address`, or NULL.
const struct moat_global *globals_find(const void *address);
