// Reads memory that may hold pointers, for the work of a scan. It never faults, and touches no page
// that the program has not.
#pragma once

#include "heap/lookup.h"
#include "inspect/scan.h"
#include "moat.h"
#include "os/pages.h"

typedef uintptr_t __attribute__((may_alias)) word;

struct word_visitor {
    void (*visit)(struct word_visitor *visitor, const word *from, const word *to);
    struct scan *scan;
    moat_place place; // of the words being visited
};

// Visits the parts of a stretch that can be read and may have been written.
void words_visit(struct word_visitor *visitor, struct stretch stretch, bool is_shared);

// A block of a page or more may be mostly untouched, or have pages that the program has protected.
FAST_PATH void words_visit_block(struct word_visitor *visitor, struct block block) {
    const word *start = (const word *)block.start;
    if (LIKELY(block.capacity < page_size) && LIKELY(block.state != NULL)) {
        visitor->visit(visitor, start, start + block.size / sizeof *start);
    } else {
        words_visit(visitor, (struct stretch){(uintptr_t)start, (uintptr_t)start + block.size},
                    false);
    }
}
