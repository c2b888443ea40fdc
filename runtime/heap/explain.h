// What the heap can say about an address, for a report. Safe in a signal handler.
#pragma once

#include "report/violation.h"

// The block that an access of `bytes` at `address` was most likely meant for: the one around it, or
// one that it falls just short of. Outside the heap, no block, and the thread's heap's policy.
struct subject explain_block(const void *address, size_t bytes);

// Whether a pointer was read from a freed block. An offset changes the low half, and AArch64 does
// not report the top byte.
static inline bool is_poison(uintptr_t pointer) {
    return (pointer >> 32 & 0xFFFFFF) == 0xE5E5E5;
}

enum place {
    PLACE_FOREIGN,
    PLACE_ORDINARY, // Moat has not made it inaccessible
    PLACE_GUARD,    // a guard page, or the gap after a mapping
    PLACE_SAMPLED,  // a guard of a sampled block, or a sampled block that is freed
    PLACE_UNMAPPED, // a freed block that had a mapping of its own
    PLACE_READ_ONLY_HEAP,
    PLACE_INACCESSIBLE_HEAP,
    PLACE_DESTROYED_HEAP,
};

enum place explain_place(const void *address);

// Whether the address is in a heap that must stay out of core dumps, and so out of reports.
bool explain_is_concealed(const void *address);
