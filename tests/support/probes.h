// Ways to look at the heap that the defence tests share.
#pragma once

#include "support.h"

// One size for each way that a block is kept: slots, a run of units, and a mapping of its own.
static const size_t KINDS_OF_SIZE[] = {1,    24,        32,         250,        1000,    4096,
                                       9000, 64 * 1024, 120 * 1024, 200 * 1024, 1 << 20, 40 << 20};

// Declares `size`, and its index `kind`.
#define FOR_EACH_KIND_OF_SIZE()     \
    for (size_t kind = 0, size = 0; \
         kind < COUNT_OF(KINDS_OF_SIZE) && (size = KINDS_OF_SIZE[kind]); kind++)

void set_options(const char *options);

// malloc that must succeed, with every byte set.
unsigned char *filled_block(size_t size, unsigned char byte);

// Frees a block, and returns its address in a form that the compiler lets a test misuse.
unsigned char *freed(void *block);

// Uses a size so often that the thread keeps its freed slots for itself.
void warm_up(size_t size);

// Asks the kernel, so it never faults.
bool is_readable(const void *address);

// How many pages from `address` on can be read, up to `limit`.
size_t readable_pages_from(const void *address, size_t limit);
