// A scan takes any word for a pointer, so a test must leave none by accident.
#pragma once

#include "support/probes.h"

// An address that no scan sees.
typedef uintptr_t hidden;

hidden hide(const void *pointer);
void *reveal(hidden address);

// A new block of zeros.
hidden hidden_block(size_t size);
void hidden_free(hidden block);
// Stores a pointer to `target` + `offset`.
void hidden_store(void *place, hidden target, size_t offset);
// The same, into the word of a block with this index.
void hidden_link(hidden from, size_t index, hidden target);

// Clears the registers that calls may leave anything in, and the stack below the caller.
void scrub(void);

// Memory that looks like a thread's stack. `sharing` is MAP_PRIVATE or MAP_SHARED.
char *map_after_a_guard(size_t bytes, int sharing);
