// Memory for the heap's own records: mappings at random addresses, each between two guard pages.
//
// Nothing here is ever unmapped, so a lookup that races with a slab's end still reads valid memory.
#pragma once

#include "os/lock.h"

enum { LARGEST_RECORD = 33 * 1024, READABLE_BEFORE_A_RECORD = 32 * 1024 };

// The innermost of the heap's locks.
INTERNAL struct lock metadata_lock;

// A zeroed record on cache lines of its own, or NULL. One more cache line past it is readable.
void *metadata_allocate(size_t bytes);
void metadata_free(void *record);
// Gives back the pages that hold only free records.
void metadata_trim(void);

// A zeroed mapping for a table, or NULL.
void *metadata_map(size_t bytes);

// Keeps all metadata, present and future, out of swap. Says so once if the system refuses.
void metadata_set_locked(bool locked);

size_t metadata_mapped_bytes(void);
// Needs the lock.
bool metadata_holds(uintptr_t address);
