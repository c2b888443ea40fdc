// Regions are cut into aligned chunks. A chunk holds records of one size until all are free again.
#include "heap/metadata.h"

#include "os/list.h"
#include "os/pages.h"
#include "os/text.h"

#include <string.h>

// Enough for the largest record: a slab of four pages has a state for every 16 bytes.
#define CHUNK max_size(32 * KIB, 2 * page_size)

enum {
    FIRST_REGION = 128 * 1024,
    MOST_MAPPINGS = 128, // regions grow by a quarter and tables double, so this outlasts any window
};

struct free_record {
    struct free_record *next;
};

struct chunk {
    struct link link; // on `open` while it has room, on `spare` while it is empty
    struct free_record *freed;
    uint32_t record_bytes;
    uint32_t carved_bytes;
    uint32_t records_in_use;
} __attribute__((aligned(CACHE_LINE)));

struct lock metadata_lock;

static struct {
    char *uncut;
    size_t uncut_chunks;
    size_t mapped_bytes;
    size_t mapping_count;
    bool locked;
    bool complained;
    struct list spare;
    struct {
        void *start;
        size_t bytes;
    } mappings[MOST_MAPPINGS];
    struct list open[LARGEST_RECORD / CACHE_LINE + 1];
} store;

static void apply_locking(size_t index) {
    if (!pages_set_locked(store.mappings[index].start, store.mappings[index].bytes, store.locked) &&
        !store.complained) {
        store.complained = true;
        print_message("lock_metadata: the system refused to lock memory; raise ulimit -l");
    }
}

static void *add_mapping(size_t bytes) {
    bytes = round_up(bytes, page_size);
    void *start = store.mapping_count < MOST_MAPPINGS ? pages_map_hidden(bytes) : NULL;
    if (start == NULL) {
        return NULL;
    }
    size_t index = store.mapping_count++;
    store.mappings[index].start = start;
    store.mappings[index].bytes = bytes;
    POKE(store.mapped_bytes, store.mapped_bytes + bytes);
    if (store.locked) {
        apply_locking(index);
    }
    return start;
}

static struct chunk *take_chunk(void) {
    struct chunk *chunk = (struct chunk *)store.spare.first;
    if (chunk != NULL) {
        list_remove(&store.spare, &chunk->link);
        return chunk;
    }
    if (store.uncut_chunks == 0) {
        size_t bytes = max_size(FIRST_REGION, round_up(store.mapped_bytes / 4, CHUNK));
        char *region = add_mapping(READABLE_BEFORE_A_RECORD + CHUNK + bytes);
        if (region == NULL) {
            return NULL;
        }
        store.uncut = (char *)round_up((uintptr_t)region + READABLE_BEFORE_A_RECORD, CHUNK);
        store.uncut_chunks = bytes / CHUNK;
    }
    chunk = (struct chunk *)store.uncut;
    store.uncut += CHUNK;
    store.uncut_chunks--;
    return chunk;
}

static bool has_room(const struct chunk *chunk) {
    return chunk->freed != NULL || chunk->carved_bytes + chunk->record_bytes + CACHE_LINE <= CHUNK;
}

static void *take_record(size_t bytes) {
    struct list *open = &store.open[bytes / CACHE_LINE];
    struct chunk *chunk = (struct chunk *)open->first;
    if (chunk == NULL) {
        chunk = take_chunk();
        if (chunk == NULL) {
            return NULL;
        }
        *chunk = (struct chunk){.record_bytes = (uint32_t)bytes, .carved_bytes = sizeof *chunk};
        list_append(open, &chunk->link);
    }
    void *record = chunk->freed;
    if (record != NULL) {
        chunk->freed = chunk->freed->next;
    } else {
        record = (char *)chunk + chunk->carved_bytes;
        chunk->carved_bytes += chunk->record_bytes;
    }
    chunk->records_in_use++;
    if (!has_room(chunk)) {
        list_remove(open, &chunk->link);
    }
    return record;
}

void *metadata_allocate(size_t bytes) {
    bytes = round_up(bytes, CACHE_LINE);
    lock_acquire(&metadata_lock);
    void *record = take_record(bytes);
    lock_release(&metadata_lock);
    return record != NULL ? memset(record, 0, bytes) : NULL;
}

void metadata_free(void *record) {
    struct chunk *chunk = (struct chunk *)round_down((uintptr_t)record, CHUNK);
    lock_acquire(&metadata_lock);
    struct list *open = &store.open[chunk->record_bytes / CACHE_LINE];
    if (!has_room(chunk)) {
        list_append(open, &chunk->link);
    }
    *(struct free_record *)record = (struct free_record){chunk->freed};
    chunk->freed = record;
    // The last chunk of a size stays, or one slab coming and going would purge it each time.
    if (--chunk->records_in_use == 0 && open->first != open->last) {
        list_remove(open, &chunk->link);
        list_append(&store.spare, &chunk->link);
        pages_purge((char *)chunk + page_size, CHUNK - page_size);
    }
    lock_release(&metadata_lock);
}

void *metadata_map(size_t bytes) {
    lock_acquire(&metadata_lock);
    void *start = add_mapping(bytes);
    lock_release(&metadata_lock);
    return start;
}

void metadata_set_locked(bool locked) {
    lock_acquire(&metadata_lock);
    bool apply = locked || store.locked;
    store.locked = locked;
    for (size_t index = 0; apply && index < store.mapping_count; index++) {
        apply_locking(index);
    }
    lock_release(&metadata_lock);
}

size_t metadata_mapped_bytes(void) {
    return PEEK(store.mapped_bytes);
}

bool metadata_holds(uintptr_t address) {
    for (size_t index = 0; index < store.mapping_count; index++) {
        if (address - (uintptr_t)store.mappings[index].start < store.mappings[index].bytes) {
            return true;
        }
    }
    return false;
}
