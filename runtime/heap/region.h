// The mappings of a private heap. It keeps their addresses for as long as it lives, and an unmapped
// unit follows each. Every unit's record names the heap as its pool.
#pragma once

#include "heap/private.h"

// These two need the window's lock.

// Maps more, and returns a free run that has `length` units, or no run.
struct run region_add(struct moat_heap *heap, size_t length);
// Lets the addresses of destroyed heaps be used again, oldest first, until `keep` units remain.
void regions_release_destroyed(size_t keep);

// The rest take it themselves. 0 or an errno value; after a failure, nothing has changed.
int regions_protect(struct moat_heap *heap, moat_access access);
int regions_conceal(struct moat_heap *heap);
void regions_destroy(struct moat_heap *heap);

// Changes the pages alone, and not the heap's record. Needs the window's lock.
bool regions_set_access(const struct moat_heap *heap, moat_access access);
