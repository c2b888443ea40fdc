// Finds writes to freed memory as it comes to be reused, in strict and debug.
//
// Options may change while memory is free, so a code that says how it was wiped stays with it: in
// a slot's state, or in the map entries of what was a large block. Damaged memory is never reused.
#pragma once

#include "heap/poison.h"
#include "heap/slab.h"

// A code's low bit says that the filler was zero, and the rest how many vectors were filled.
enum {
    FILLED_WITH_ZEROS = 1,
    ALL_VECTORS = (1 << (WIPING_CODE_BITS - 1)) - 1,
    WHOLLY_POISONED = ALL_VECTORS << 1,
};

// WIPING_CODE_BITS wide. 0 asks for no check.
unsigned wiping_code(struct wiping wiping, size_t capacity);

// Each is for memory that the caller owns. If it returns false, the thread has damage to report.
bool slot_poison_is_intact(const char *start, size_t slot_size, unsigned state);
bool slab_poison_is_intact(const struct slab *slab);
// Needs the window's lock.
bool run_poison_is_intact(struct run run);

// A damaged byte that this thread has come across, perhaps under a lock, and has yet to report.
INTERNAL THREAD_LOCAL const char *unreported_damage;
