// A Patricia trie of radix 16: a branch says which half-byte of the key to test, and there is a
// branch only where keys differ. Each record is one block, and so is each branch.
#ifndef BENCH_PATRICIA_H
#define BENCH_PATRICIA_H

#include "stress.h"

#include <stdbool.h>
#include <stddef.h>

enum { KEY_BYTES = 96, RADIX = 16, DEEPEST = 2 * KEY_BYTES };

// The length counts a final zero, so no key is the start of another, and the bytes after it may
// hold anything.
typedef struct {
    size_t length;
    unsigned char bytes[KEY_BYTES];
} Key;

typedef struct {
    uint64_t value;
    uint8_t length;
    unsigned char key[];
} Record;

// The address of a record, that of a branch plus one, or NULL.
typedef char *Link;

typedef struct {
    uint8_t byte;
    uint8_t shift;   // 4 for the high half of the byte, 0 for the low
    uint8_t witness; // a digit that has a child
    Link children[RADIX];
} Branch;

static inline bool is_branch(const char *link) {
    return ((uintptr_t)link & 1) != 0;
}

static inline Branch *as_branch(Link link) {
    return (Branch *)(link - 1);
}

static inline unsigned digit_for(const Branch *branch, const unsigned char *bytes) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): it ignores the tag bit
    return (bytes[branch->byte] >> branch->shift) % RADIX;
}

static inline Link *child_for(Branch *branch, const Key *key) {
    return &branch->children[digit_for(branch, key->bytes)];
}

static inline const Record *trie_find(Link link, const Key *key) {
    while (is_branch(link)) {
        link = *child_for(as_branch(link), key);
    }
    const Record *record = (const Record *)link;
    bool is_same = record != NULL && record->length == key->length &&
                   memcmp(record->key, key->bytes, key->length) == 0;
    return is_same ? record : NULL;
}

// Finds a record that shares as long a start with the key as any does, and the branches above it.
static inline Record *find_nearest(Link link, const Key *key, Branch **path, size_t *depth) {
    while (is_branch(link)) {
        Branch *branch = as_branch(link);
        path[(*depth)++] = branch;
        Link child = *child_for(branch, key);
        link = child != NULL ? child : branch->children[branch->witness];
    }
    return (Record *)link;
}

static inline size_t common_bytes(const Record *record, const Key *key) {
    size_t limit = record->length < key->length ? record->length : key->length;
    size_t same = 0;
    for (uint64_t first, second; same + sizeof first <= limit; same += sizeof first) {
        __builtin_memcpy(&first, record->key + same, sizeof first);
        __builtin_memcpy(&second, key->bytes + same, sizeof second);
        if (first != second) {
            break;
        }
    }
    while (same < limit && record->key[same] == key->bytes[same]) {
        same++;
    }
    return same;
}

// Half-bytes from the start of the key.
static inline size_t position_of(size_t byte, size_t shift) {
    return 2 * byte + 1 - shift / 4;
}

static inline Link record_create(const Key *key, uint64_t value) {
    Record *record = require(malloc(offsetof(Record, key) + key->length));
    record->value = value;
    record->length = (uint8_t)key->length;
    memcpy(record->key, key->bytes, key->length);
    return (Link)record;
}

static inline void trie_insert(Link *root, const Key *key, uint64_t value) {
    Branch *path[DEEPEST];
    size_t depth = 0;
    Record *nearest = find_nearest(*root, key, path, &depth);
    if (nearest == NULL) {
        *root = record_create(key, value);
        return;
    }
    size_t byte = common_bytes(nearest, key);
    if (byte == key->length) {
        nearest->value = value;
        return;
    }
    size_t shift = (nearest->key[byte] ^ key->bytes[byte]) < RADIX ? 0 : 4;
    size_t position = position_of(byte, shift);
    while (depth != 0 && position_of(path[depth - 1]->byte, path[depth - 1]->shift) > position) {
        depth--;
    }
    Branch *parent = depth == 0 ? NULL : path[depth - 1];
    if (parent == NULL || position_of(parent->byte, parent->shift) != position) {
        Link *place = parent == NULL ? root : child_for(parent, key);
        parent = require(calloc(1, sizeof(Branch)));
        parent->byte = (uint8_t)byte;
        parent->shift = (uint8_t)shift;
        parent->witness = (uint8_t)digit_for(parent, nearest->key);
        parent->children[parent->witness] = *place;
        *place = (Link)parent + 1;
    }
    *child_for(parent, key) = record_create(key, value);
}

// Returns how many records there were.
static inline size_t trie_destroy(Link root) {
    Link pending[DEEPEST * RADIX] = {root};
    size_t count = root != NULL;
    size_t records = 0;
    while (count != 0) {
        Link link = pending[--count];
        if (!is_branch(link)) {
            free(link);
            records++;
            continue;
        }
        for (int digit = RADIX - 1; digit >= 0; digit--) {
            pending[count] = as_branch(link)->children[digit];
            count += pending[count] != NULL;
        }
        free(as_branch(link));
    }
    return records;
}

#endif
