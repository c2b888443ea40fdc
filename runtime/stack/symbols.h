// Names frames from DWARF and symbol tables, without malloc and without the loader's lock.
// One thread at a time, on a stack with SYMBOLS_STACK_BYTES to spare.
#pragma once

#include "stack/stack.h"

enum { SYMBOLS_STACK_BYTES = 512 * 1024 };

struct source {
    const char *function; // demangled; NULL if unknown
    const char *file;     // NULL if unknown
    unsigned line;        // 0 if unknown
};

typedef void source_visitor(const struct source *source, void *context);

// Visits at least once: each inlined function, innermost first, and then the one that holds them.
// What the visitor is given lasts until it returns.
void symbols_visit(struct frame frame, source_visitor *visit, void *context);

// Gives back the memory and files that symbols_visit has taken.
void symbols_release(void);
