// An array that grows and shrinks in short steps, because its entries are never copied.
//
// It is made of chunks of one size. They are not from the heap, where a large block may cost a huge
// page's fault, and where the program's private heap may be in use.
#pragma once

#include "os/base.h"

// A multiple of every page size, for entries of 4 bytes and more.
enum { CHUNK_ENTRIES = 1 << 14 };

struct cycle_table {
    uint32_t count;
    uint32_t capacity;
    uint32_t entry_bytes;
    bool is_refused; // by the system, which is not asked again until the table has shrunk
    char **chunks;   // points to first_chunk until there are more
    char *first_chunk;
};

// Zeroed memory, or NULL. Keeps errno.
void *cycle_map(size_t bytes);

// Maps the first chunk, which stays until the table is closed. That is right after a failure too.
bool cycle_table_open(struct cycle_table *table, uint32_t entry_bytes);
void cycle_table_close(struct cycle_table *table);

bool cycle_table_grow(struct cycle_table *table);
// Empties the table, and unmaps one chunk. False once only the first is left.
bool cycle_table_shrink(struct cycle_table *table);

static inline bool cycle_table_make_room(struct cycle_table *table) {
    return LIKELY(table->count < table->capacity) || cycle_table_grow(table);
}

static inline void *cycle_table_at(const struct cycle_table *table, uint32_t index,
                                   size_t entry_bytes) {
    return table->chunks[index / CHUNK_ENTRIES] + (index % CHUNK_ENTRIES) * entry_bytes;
}
