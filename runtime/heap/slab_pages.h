// Which of a slab's pages may be resident, and giving back those that hold only available slots.
// All of it needs the arena's lock, once the slab is on a shelf.
#pragma once

#include "heap/slab.h"

// For a new slab, whose pages are all untouched or not.
void slab_pages_start(struct slab *slab, bool untouched);

// Counts the pages of slots that have just been taken as resident, and returns the bytes of those
// that had been purged.
size_t slab_pages_note_taken(struct slab *slab, const struct slot *slots, size_t count);

size_t slab_resident_bytes(const struct slab *slab);

// Returns the bytes that went back. Unless `thorough`, it spares a huge page that would gain
// little.
size_t slab_trim(struct slab *slab, bool thorough);
