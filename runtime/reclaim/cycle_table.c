#include "reclaim/cycle_table.h"

#include "os/pages.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    MOST_CHUNKS = (1U << 31) / CHUNK_ENTRIES,
    DIRECTORY_BYTES = MOST_CHUNKS * sizeof(char *),
};

static void *map(size_t bytes, int flags) {
    int saved_errno = errno;
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    errno = saved_errno;
    return memory != MAP_FAILED ? memory : NULL;
}

void *cycle_map(size_t bytes) {
    void *memory = map(bytes, 0);
    if (memory != NULL) {
        pages_advise_huge(memory, bytes, false);
    }
    return memory;
}

static size_t chunk_bytes(const struct cycle_table *table) {
    return (size_t)CHUNK_ENTRIES * table->entry_bytes;
}

static bool has_directory(const struct cycle_table *table) {
    return table->chunks != &table->first_chunk;
}

bool cycle_table_open(struct cycle_table *table, uint32_t entry_bytes) {
    *table = (struct cycle_table){
        .capacity = CHUNK_ENTRIES, .entry_bytes = entry_bytes, .chunks = &table->first_chunk};
    table->first_chunk = cycle_map(chunk_bytes(table));
    return table->first_chunk != NULL;
}

void cycle_table_close(struct cycle_table *table) {
    while (cycle_table_shrink(table)) {
    }
    if (table->first_chunk != NULL) {
        pages_unmap(table->first_chunk, chunk_bytes(table));
    }
}

static bool add_chunk(struct cycle_table *table) {
    if (!has_directory(table)) {
        char **directory = cycle_map(DIRECTORY_BYTES);
        if (directory == NULL) {
            return false;
        }
        directory[0] = table->first_chunk;
        table->chunks = directory;
    }
    char *chunk = map(chunk_bytes(table), MAP_POPULATE); // quicker than a fault for each page
    if (chunk == NULL) {
        return false;
    }
    table->chunks[table->capacity / CHUNK_ENTRIES] = chunk;
    table->capacity += CHUNK_ENTRIES;
    return true;
}

bool cycle_table_grow(struct cycle_table *table) {
    table->is_refused =
        table->is_refused || table->capacity / CHUNK_ENTRIES == MOST_CHUNKS || !add_chunk(table);
    return !table->is_refused;
}

bool cycle_table_shrink(struct cycle_table *table) {
    table->count = 0;
    table->is_refused = false;
    if (table->capacity > CHUNK_ENTRIES) {
        table->capacity -= CHUNK_ENTRIES;
        pages_unmap(table->chunks[table->capacity / CHUNK_ENTRIES], chunk_bytes(table));
        return true;
    }
    if (has_directory(table)) {
        pages_unmap(table->chunks, DIRECTORY_BYTES);
        table->chunks = &table->first_chunk;
    }
    return false;
}
