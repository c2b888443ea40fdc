// A cache's entries: their table, their order and their budget.
//
// An entry is *listed* while its key finds it: it is then in the table and in `by_age`, and unless
// it is pinned also in `by_use`. It counts in the budget until it is neither listed nor pinned.
//
// Each function takes the store's lock itself. It allocates, frees, reads the clock and calls the
// program only while it does not hold that.
#pragma once

#include "moat/cache.h"
#include "os/lock.h"
#include "reclaim/cache_table.h"
#include "reclaim/expiry_queue.h"

struct disposal {
    void (*dispose)(void *value, void *context);
    void *context;
};

struct store {
    // These never change.
    size_t budget;
    uint64_t idle;
    uint64_t lifetime;
    uint64_t secret[2];
    struct disposal disposal;

    struct lock lock;
    enum { STORE_OPEN, STORE_CLOSED, STORE_ABANDONED } stage;
    moat_cache_stats stats; // but for `entries`, which is the table's count
    struct expiry_queue by_use;
    struct expiry_queue by_age;
    struct table table;
};

struct key {
    const void *bytes;
    size_t size;
};

struct entry {
    moat_cache_entry shown;
    struct item item;
    struct store *store;
    struct ticket use;
    struct ticket age;
    size_t pins;
    bool is_listed;
    size_t key_size;
    unsigned char key[];
};

void store_start(struct store *store, const moat_cache_options *options);

// As in moat/cache.h.
int store_put(struct store *store, struct key key, moat_cache_entry given,
              const moat_cache_entry **pinned);
struct entry *store_pin(struct store *store, struct key key);
int store_remove(struct store *store, struct key key);
moat_cache_stats store_stats(struct store *store);
// Sets `*is_finished` if that was the last use of an abandoned store.
int store_unpin(struct entry *entry, bool *is_finished);

// Returns how many bytes went.
size_t store_drop(struct store *store, enum dropping dropping, uint64_t now);
uint64_t store_next_deadline(struct store *store);

// Refuses further entries. False if that has been done before.
bool store_close(struct store *store);
// For a closed store with nothing listed. Returns whether it is finished: if not, an unpin will
// say.
bool store_abandon(struct store *store);
