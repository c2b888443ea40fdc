// How an arena files its slabs. Everything here needs the arena's lock.
//
// Slabs with an available slot are *open*, and listed by class and by how full they are. The
// fullest are filled first, so that the others can drain. A slab that has lost half of its blocks
// is also *due* to have its free pages purged, and waits for that in a queue.
#pragma once

#include "heap/slab.h"

// Thirds.
enum fullness { NEARLY_FULL, HALF_FULL, NEARLY_EMPTY, FULLNESS_COUNT, CLOSED = FULLNESS_COUNT };

struct shelves {
    size_t units;
    size_t lent_bytes;    // in live and held slots
    size_t due_bytes;     // resident in due slabs; may be read without the lock, as a hint
    struct list due;      // the longest waiting is first
    size_t purged_bytes;  // inside slabs, since the owner last reset this
    size_t retaken_bytes; // likewise, of pages that were purged and are needed again
    struct shelf {
        struct list open[FULLNESS_COUNT]; // the longest waiting is first
        uint32_t open_count;              // may be read without the lock, as a hint
        uint32_t units;                   // likewise
    } of[CLASS_COUNT];
};

// In no live or held slot.
static inline size_t shelves_spare_bytes(const struct shelves *shelves) {
    return shelves->units * UNIT - shelves->lent_bytes;
}

void shelves_add(struct shelves *shelves, struct slab *slab);
void shelves_remove(struct shelves *shelves, struct slab *slab);

// The slab that is to be filled next, or NULL.
struct slab *shelves_next(const struct shelves *shelves, size_t class);

// As slab_take, from as many slabs as it needs.
size_t shelves_take(struct shelves *shelves, size_t class, struct slot *slots, size_t wanted,
                    uint64_t *placement);
// As slab_give.
size_t shelves_give(struct shelves *shelves, struct slab *slab, const struct slot *slots,
                    size_t count);

enum call_up {
    CALL_UP_IDLE, // those that nothing has been taken from or given to since the last such call
    CALL_UP_ALL,
    CALL_UP_THOROUGHLY, // and at the cost of any huge page
};

// Makes slabs due that may have a free page.
void shelves_call_up(struct shelves *shelves, enum call_up whom);
// Trims the slab that has been due longest. There must be one.
void shelves_trim_next(struct shelves *shelves);
