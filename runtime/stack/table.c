#include "stack/table.h"

#include "os/pages.h"

enum { CHUNK_BYTES = CHUNK_WORDS * sizeof(uint64_t) };

uint64_t *record_chunks[CHUNK_COUNT];

// Not mapped on demand, so that a process that has run out of memory still gets a stack.
// It is shorter than the others, since every process pays for its address space.
static uint64_t first_chunk[CHUNK_WORDS / 16];
static size_t words_taken;

static bool ensure_chunk(size_t index) {
    // Pairs with the exchange below.
    if (__atomic_load_n(&record_chunks[index], __ATOMIC_ACQUIRE) != NULL) {
        return true;
    }
    uint64_t *chunk = index == 0 ? first_chunk : pages_map_hidden(CHUNK_BYTES);
    if (chunk == NULL) {
        return false;
    }
    uint64_t *none = NULL;
    if (!__atomic_compare_exchange_n(&record_chunks[index], &none, chunk, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE) &&
        index != 0) {
        pages_unmap_hidden(chunk, CHUNK_BYTES);
    }
    return true;
}

record_id record_create(size_t bytes, size_t limit) {
    size_t words = round_up(bytes, sizeof(uint64_t)) / sizeof(uint64_t);
    size_t taken = PEEK(words_taken);
    size_t start;
    do {
        start = max_size(taken, 1);
        size_t room = start < CHUNK_WORDS ? COUNT_OF(first_chunk) : CHUNK_WORDS;
        if (start % CHUNK_WORDS + words > room) {
            start = round_up(start, CHUNK_WORDS);
        }
        if (words > CHUNK_WORDS || start + words > limit / sizeof(uint64_t) ||
            !ensure_chunk(start / CHUNK_WORDS)) {
            return 0;
        }
    } while (!__atomic_compare_exchange_n(&words_taken, &taken, start + words, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return (record_id)start;
}
