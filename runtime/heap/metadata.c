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

enum { MOST_RECORDS = 512 }; // in a chunk

struct chunk {
    struct link link; // on `open` while it has room
    uint32_t record_bytes;
    uint32_t capacity;
    uint32_t records_in_use;
    bool has_freed; // since its free pages were purged
    uint64_t in_use[MOST_RECORDS / 64];
} __attribute__((aligned(CACHE_LINE)));

// An empty chunk that lists others, so that those need no resident page.
struct spares {
    struct spares *next;
    size_t count;
    void *chunks[];
};

struct lock metadata_lock;

static struct {
    char *uncut;
    size_t uncut_chunks;
    size_t mapped_bytes;
    size_t mapping_count;
    bool locked;
    bool complained;
    struct spares *spares;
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

static void keep_spare(void *chunk) {
    struct spares *spares = store.spares;
    if (spares != NULL && (uintptr_t)&spares->chunks[spares->count] % page_size != 0) {
        spares->chunks[spares->count++] = chunk;
        pages_purge(chunk, CHUNK);
    } else {
        store.spares = chunk;
        *store.spares = (struct spares){.next = spares};
        pages_purge((char *)chunk + page_size, CHUNK - page_size);
    }
}

static struct chunk *take_chunk(void) {
    struct spares *spares = store.spares;
    if (spares != NULL && spares->count != 0) {
        return spares->chunks[--spares->count];
    }
    if (spares != NULL) {
        store.spares = spares->next;
        return (struct chunk *)spares;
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
    struct chunk *chunk = (struct chunk *)store.uncut;
    store.uncut += CHUNK;
    store.uncut_chunks--;
    return chunk;
}

static bool has_room(const struct chunk *chunk) {
    return chunk->records_in_use < chunk->capacity;
}

static char *record_at(const struct chunk *chunk, size_t index) {
    return (char *)(chunk + 1) + index * chunk->record_bytes;
}

static bool is_in_use(const struct chunk *chunk, size_t index) {
    return chunk->in_use[index / 64] >> index % 64 & 1;
}

static void *take_record(size_t bytes) {
    struct list *open = &store.open[bytes / CACHE_LINE];
    struct chunk *chunk = (struct chunk *)open->first;
    if (chunk == NULL) {
        chunk = take_chunk();
        if (chunk == NULL) {
            return NULL;
        }
        size_t capacity = min_size((CHUNK - sizeof *chunk - CACHE_LINE) / bytes, MOST_RECORDS);
        *chunk = (struct chunk){.record_bytes = (uint32_t)bytes, .capacity = (uint32_t)capacity};
        list_append(open, &chunk->link);
    }
    size_t word = 0;
    while (chunk->in_use[word] == UINT64_MAX) {
        word++;
    }
    size_t bit = (size_t)__builtin_ctzll(~chunk->in_use[word]);
    chunk->in_use[word] |= (uint64_t)1 << bit;
    chunk->records_in_use++;
    if (!has_room(chunk)) {
        list_remove(open, &chunk->link);
    }
    return record_at(chunk, 64 * word + bit);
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
    size_t index = (size_t)((char *)record - record_at(chunk, 0)) / chunk->record_bytes;
    chunk->in_use[index / 64] &= ~((uint64_t)1 << index % 64);
    chunk->has_freed = true;
    // The last chunk of a size stays, or one slab coming and going would purge it each time.
    if (--chunk->records_in_use == 0 && open->first != open->last) {
        list_remove(open, &chunk->link);
        keep_spare(chunk);
    }
    lock_release(&metadata_lock);
}

static void purge_free_pages(struct chunk *chunk) {
    for (size_t index = 0; index < chunk->capacity; index++) {
        uintptr_t from = round_up((uintptr_t)record_at(chunk, index), page_size);
        while (index < chunk->capacity && !is_in_use(chunk, index)) {
            index++;
        }
        uintptr_t to = index < chunk->capacity
                           ? round_down((uintptr_t)record_at(chunk, index), page_size)
                           : (uintptr_t)chunk + CHUNK;
        if (from < to) {
            pages_purge((void *)from, to - from);
        }
    }
    chunk->has_freed = false;
}

void metadata_trim(void) {
    for (size_t size = 0; size < COUNT_OF(store.open); size++) {
        lock_acquire(&metadata_lock);
        for (struct link *link = store.open[size].first; link != NULL;) {
            struct chunk *chunk = (struct chunk *)link;
            link = link->next;
            if (chunk->records_in_use == 0) {
                list_remove(&store.open[size], &chunk->link);
                keep_spare(chunk);
            } else if (chunk->has_freed) {
                purge_free_pages(chunk);
            }
        }
        lock_release(&metadata_lock);
    }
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
