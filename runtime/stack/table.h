// Sets of records that are never changed or freed, so that no one needs a lock. A set is a trie
// on the hash: an array of roots, and four children in each record. One store adds a finished
// record, so a signal handler or a fork child sees all of it or none.
#pragma once

#include "os/base.h"

typedef uint32_t record_id; // its place, in words; 0 is none

enum { TABLE_ROOTS = 2048, RECORD_CHILD_BITS = 2, RECORD_CHILDREN = 1 << RECORD_CHILD_BITS };
enum { CHUNK_WORDS = 32 * 1024, CHUNK_COUNT = 1024 };

// All sets share this much memory.
#define RECORD_MEMORY (sizeof(uint64_t) * CHUNK_WORDS * CHUNK_COUNT)

// The first member of every record.
struct record {
    record_id children[RECORD_CHILDREN];
};

struct table {
    record_id roots[TABLE_ROOTS];
};

typedef bool record_matcher(const void *record, const void *key);

INTERNAL uint64_t *record_chunks[CHUNK_COUNT];

FAST_PATH void *record_at(record_id id) {
    return PEEK(record_chunks[id / CHUNK_WORDS]) + id % CHUNK_WORDS;
}

// Zeroed. 0 if memory is short, or if all records together would take more than `limit` bytes.
record_id record_create(size_t bytes, size_t limit);

// The record that matches `key`. If there is none, `fresh` becomes it, and may be 0.
FAST_PATH record_id table_intern(struct table *table, uint64_t hash, record_matcher *matches,
                                 const void *key, record_id fresh) {
    record_id *link = &table->roots[hash % TABLE_ROOTS];
    for (;; hash <<= RECORD_CHILD_BITS) {
        // Each acquire pairs with the release below, which publishes the record and its chunk.
        record_id id = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (id == 0 &&
            (fresh == 0 || __atomic_compare_exchange_n(link, &id, fresh, false, __ATOMIC_ACQ_REL,
                                                       __ATOMIC_ACQUIRE))) {
            return fresh;
        }
        struct record *record = record_at(id);
        if (LIKELY(matches(record, key))) {
            return id;
        }
        link = &record->children[hash >> (64 - RECORD_CHILD_BITS)];
    }
}

FAST_PATH uint64_t hash_with(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U; // 2^64 over the golden ratio
    return hash ^ hash >> 32;
}
