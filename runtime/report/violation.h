// One record for every violation, its text form, and what follows it.
#pragma once

#include "os/base.h"

// The call that the program made.
struct call {
    const char *function;
    const void *return_address;
};

enum mistake {
    FREED_TWICE,
    FREED_INTERIOR, // a pointer into a live block
    FREED_UNUSED,   // a pointer into the heap, where no block starts
    FREED_FOREIGN,  // a pointer outside the heap
    WRONG_SIZE,
    WRONG_FAMILY,
    BROKEN_CANARY,
    BROKEN_RECORDS,
};

struct violation {
    enum mistake mistake;
    struct call call;
    const void *pointer;
    size_t block_size;
    size_t offset;       // FREED_INTERIOR
    size_t claimed_size; // WRONG_SIZE
    const char *made_by; // WRONG_FAMILY
    bool only_counting;  // the caller asked for a check, and expects an answer
};

void violation_set_policy(size_t on_error);

// Prints the report, and aborts if the policy says so. Call it with no lock held.
void violation_report(const struct violation *violation);
