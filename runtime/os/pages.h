// Memory from the kernel. Addresses and lengths are whole pages. Every call keeps errno.
#pragma once

#include "os/base.h"

#include <errno.h>

#define KEEPING_ERRNO(call)        \
    ({                             \
        int saved_errno = errno;   \
        __auto_type result = call; \
        errno = saved_errno;       \
        result;                    \
    })

// Set once by pages_start.
INTERNAL size_t page_size;
INTERNAL uintptr_t address_space_size; // a power of two, no less than any address in use

void pages_start(void);

enum map_result { MAP_DONE, MAP_OCCUPIED, MAP_NO_MEMORY };

// Maps zeroed memory at exactly `address`, never replacing what is there.
enum map_result pages_map_at(void *address, size_t bytes);
// The same, but inaccessible.
bool pages_reserve_at(void *address, size_t bytes);
// Maps zeroed memory at a random address, with an inaccessible page on each side. NULL on failure.
void *pages_map_hidden(size_t bytes);
void pages_unmap_hidden(void *address, size_t bytes);
// Maps zeroed memory that counts for nothing until it is touched, and is in no core dump. Far from
// the heap, at a random address. NULL on failure.
void *pages_map_sparse(size_t bytes);
// A hint for mmap, of the kind that pages_map_hidden takes.
void *pages_hidden_place(void);
bool pages_unmap(void *address, size_t bytes);
bool pages_extend(void *address, size_t bytes, size_t new_bytes);
// Moves pages over a mapping of ours, which they then fill, and leaves `from` unmapped.
bool pages_move(void *from, size_t from_bytes, void *to, size_t to_bytes);

// Gives the pages back to the system. They read as zeros afterwards only if this returns true.
bool pages_purge(void *address, size_t bytes);
void pages_populate(void *address, size_t bytes);
void pages_advise_huge(void *address, size_t bytes, bool huge);
// Turns the huge page around this one, if there is any, into ordinary pages.
void pages_split_huge(void *page);
void pages_lock_resident(void *address, size_t bytes);
// Locks pages as they are first touched, or unlocks them.
bool pages_set_locked(void *address, size_t bytes, bool locked);

// Asks the kernel, so it never faults. `address` need not be aligned.
bool page_is_readable(const void *address);
// The same for many at once. It may wrongly be false, as it always is before Linux 5.14.
bool pages_are_readable(const void *address, size_t bytes);

// How many bytes of addresses may be kept idle: `wanted`, or less under ulimit -v.
size_t pages_spare_addresses(size_t wanted);

// Whether anything at all is mapped there. `address` need not be aligned.
bool page_is_mapped(const void *address);

bool pages_protect(void *address, size_t bytes, int protection);
// Keeps pages out of swap and core dumps, or ends that. 0 or an errno value.
int pages_set_concealed(void *address, size_t bytes, bool concealed);
// Zeroes those of the pages that are resident, whatever their guards and protection, and replaces
// them all with an inaccessible mapping.
void pages_obliterate(void *address, size_t bytes);

// A guard is one inaccessible page inside a mapping.
enum guard { GUARD_NONE = 0, GUARD_MARKER = 1, GUARD_MAPPING = 2 };

// GUARD_NONE if the kernel has no guard markers and the budget of mappings is spent.
enum guard guard_install(void *page);
// The page comes back with the contents that it had, or with zeros.
bool guard_remove(void *page, enum guard guard);
// For a guard that has gone with its mapping.
void guard_forget(enum guard guard);

// Makes any number of pages inaccessible, and drops their contents. The caller keeps the budget.
enum guard pages_seal(void *address, size_t bytes);
// `seals` has the bit of each kind of guard that may be there. Only locked pages keep their
// contents.
bool pages_unseal(void *address, size_t bytes, unsigned seals);
