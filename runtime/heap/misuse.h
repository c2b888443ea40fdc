// Reports what free, realloc and malloc find wrong. Each may return, abort, or leave by moat_try.
#pragma once

#include "heap/lookup.h"
#include "heap/poison_check.h"
#include "report/violation.h"

// What the program says of a block as it frees it.
struct claim {
    enum family family;
    bool is_binding; // a wrong size stops the free. Otherwise only strict and debug look at it
    bool is_forever; // the address is never handed out again
    size_t size;
};

// For a pointer that is not the start of a live block.
void report_bad_pointer(const void *pointer, struct call call);
// FREED_TWICE, FREED_PROTECTED or BROKEN_CANARY, for a block that was live a moment ago.
void report_block(enum mistake mistake, struct block block, struct call call);
// Reports a claim that does not fit a live block, and returns whether the free may go on.
bool check_claim(struct block block, struct claim claim, struct call call);

void report_damage(struct call call);

// Call with no lock held, before returning to the program.
FAST_PATH void report_any_damage(struct call call) {
    if (UNLIKELY(unreported_damage != NULL)) {
        report_damage(call);
    }
}
