// An arena owns slabs, and trades their slots with thread caches in batches under its own lock.
//
// Each thread has an arena to itself, until there are more threads than arenas. When a thread ends,
// its arena goes whole to the next new thread; until then, others adopt its slabs as they need
// them. A private heap has an arena of its own, which the calls on all arenas leave out.
#pragma once

#include "heap/slab.h"
#include "os/lock.h"

enum {
    ARENA_COUNT = 64,
    // No thread's. The blocks of trace=sampled live here, so that their notes do not take other
    // blocks off free's fast path.
    NOTED_ARENA = ARENA_COUNT - 1,
};

struct arena {
    struct lock lock;
    size_t units;
    size_t lent_bytes;   // in live and held slots
    size_t lent_at_trim; // raised by each slab that it has gained since
    struct shelf {
        struct list open;    // slabs with an available slot; the longest waiting is first
        uint32_t open_count; // may be read without the lock, as a hint
        uint32_t units;      // likewise
    } shelves[CLASS_COUNT];
};

// Returns the index of an arena, now counted as having one more thread; ARENA_COUNT on failure.
size_t arena_join(void);
void arena_leave(size_t index);
// False if memory is short.
bool arena_open_noted(void);
bool arena_is_shared(size_t index);
// Whether it has a slab of the class. A hint, read without the lock.
bool arena_has_class(size_t index, size_t class);

// Takes up to `wanted` slots, and adds the units of any new slab to `*growth`. 0 if memory is
// short.
size_t arena_take(size_t index, size_t class, struct slot *slots, size_t wanted,
                  uint64_t *placement, size_t *growth);

// Returns held slots to their arenas, whichever those are. True if memory went back to the system.
bool arenas_give(const struct slot *slots, size_t count);

// Destroys the empty slabs that arenas keep for their threads. True if memory went back to the
// system.
bool arenas_destroy_kept_slabs(void);

// Purges the free pages inside slabs, or only in arenas that are mostly empty.
// Returns whether there were any.
bool arenas_trim(bool only_sparse);
bool arena_trim(size_t index);

// The bytes of live and held slots.
size_t arena_lent_bytes(size_t index);
// The bytes of all slabs that are in no live or held slot.
size_t arenas_spare_bytes(void);

void arenas_lock(void);
void arenas_unlock(void);
// With the locks held, in a fork child: only `survivor` has a thread, unless it is ARENA_COUNT.
void arenas_forget_threads(size_t survivor);
