// An arena owns slabs, and trades their slots with thread caches in batches under its own lock.
//
// Each thread has an arena to itself, until there are more threads than arenas. When a thread ends,
// its arena goes whole to the next new thread; until then, others adopt its slabs as they need
// them. A private heap has an arena of its own, which the calls on all arenas leave out.
#pragma once

#include "heap/shelves.h"
#include "os/lock.h"

enum {
    ARENA_COUNT = 64,
    // No thread's. The blocks of trace=sampled live here, so that their notes do not take other
    // blocks off free's fast path.
    NOTED_ARENA = ARENA_COUNT - 1,
};

// All that each visit touches is in the first cache line. The counts are trimming's.
struct arena {
    struct lock lock;
    uint32_t visits;         // to take or give slots
    size_t told_spare_bytes; // what the reserve has heard
    size_t told_due_bytes;
    struct shelves shelves;
    uint32_t seen_visits;   // when stock was last taken
    uint32_t tidied_visits; // when it was last found idle
};

struct arena *arena_at(size_t index);
// The first arena that exists, from `index` on; or ARENA_COUNT.
size_t arena_next(size_t index);

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define FOR_EACH_ARENA(index) \
    for (size_t index = arena_next(0); index < ARENA_COUNT; index = arena_next(index + 1))
// NOLINTEND(bugprone-macro-parentheses)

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

// Whether this held slot is all that keeps its slab alive.
bool arenas_lend_only(struct slot slot);
// Whether the slab of a live block has a third free, while another is to be filled before it.
bool arenas_would_drain(const void *block, size_t class);

// These destroy the empty slabs that arenas keep for their threads. True if memory went back to the
// system.
bool arena_destroy_kept_slabs(size_t index);
bool arenas_destroy_kept_slabs(void);

// The bytes of live and held slots.
size_t arena_lent_bytes(size_t index);
// The bytes of all slabs that are in no live or held slot.
size_t arenas_spare_bytes(void);

void arenas_lock(void);
void arenas_unlock(void);
// With the locks held, in a fork child: only `survivor` has a thread, unless it is ARENA_COUNT.
void arenas_forget_threads(size_t survivor);
