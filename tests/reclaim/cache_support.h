// What the tests of caches and discardable blocks share.
#pragma once

#include <errno.h>
#include <moat/cache.h>
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"

// From now on, time passes only when the test says so.
void stop_the_clock(void);
void pass_milliseconds(uint64_t count);

// Until a process has had a second thread, a lock that is taken twice does not block.
void make_locks_block(void);

// A builder that calls write_pattern. Unless `count` is NULL, it adds one to that size_t.
int build_pattern(void *contents, size_t size, void *count);
// A block that has been built so, and unpinned.
moat_discardable *idle_block(size_t size, uint64_t idle_ms);
// Pins and unpins it. If it has contents, they must be the pattern.
bool is_kept(moat_discardable *block, size_t size);

moat_cache *new_cache(moat_cache_options options);
moat_cache_stats stats_of(moat_cache *cache);

// Here a key is a number, and a value is a block from malloc that starts with one.
#define CHARGE(size) ((size) + sizeof(size_t) + MOAT_CACHE_ENTRY_OVERHEAD)
size_t *new_value(size_t number);
// Frees the value if it is refused. `size` is only what the cache is told.
int put_number(moat_cache *cache, size_t key, size_t number, size_t size);
const moat_cache_entry *pin_key(moat_cache *cache, size_t key);
size_t number_in(const moat_cache_entry *entry);
// Pins and unpins it, which counts as a use.
bool has_key(moat_cache *cache, size_t key);
// Frees a value, and adds one to the size_t at `count`.
void count_and_free(void *value, void *count);
