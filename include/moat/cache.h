/* Memory that lets go: discardable blocks, and caches with a budget and expiry. Link with -lmoat.
   C++ has wrappers in moat/cache.hpp.

   Any thread may call any of these, but no signal handler. No lock is held during a callback, and
   it must return: it may not throw, jump out or end its thread. */
#ifndef MOAT_CACHE_H
#define MOAT_CACHE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Discardable blocks ---- */

/* Bytes that can be made again. While nobody has them pinned, they may be dropped: after an idle
   time, when memory is short, or by the kernel. */
typedef struct moat_discardable moat_discardable;

/* Fills `contents`, which is as if from malloc. Returns 0, or an errno value for the pin. */
typedef int moat_builder(void *contents, size_t size, void *context);

/* A block that has no contents yet. With an `idle_ms` of 0, time alone never drops them.
   On failure, NULL with errno set to EINVAL or ENOMEM. */
moat_discardable *moat_discardable_create(size_t size, uint64_t idle_ms);

/* The contents, which stay until each pin has been matched by an unpin. If any part of them is
   gone, `build` makes them anew, perhaps at another address, while other threads' pins wait.
   On failure, NULL with errno set: to ENODATA if they are gone and `build` is NULL. */
void *moat_discardable_pin(moat_discardable *block, moat_builder *build, void *context);

/* 0, or EINVAL if it is not pinned. */
int moat_discardable_unpin(moat_discardable *block);

/* One drops the contents now, and the other the block too. 0; EBUSY while it is pinned; EINVAL. */
int moat_discardable_drop(moat_discardable *block);
int moat_discardable_destroy(moat_discardable *block);

/* ---- Caches ---- */

/* Owns values, and finds them by keys of any bytes. */
typedef struct moat_cache moat_cache;

/* What an entry counts for in the budget, besides its key and its value's size. */
#define MOAT_CACHE_ENTRY_OVERHEAD 128

/* Start from all zeros. Later releases may add fields at the end. */
typedef struct moat_cache_options {
    size_t budget;        /* in bytes; not 0 */
    uint64_t idle_ms;     /* an entry expires this long after its last use; 0 for never */
    uint64_t lifetime_ms; /* and this long after it was put, used or not; 0 for never */
    /* Ends a value, on whichever thread lets go of it, the trimmer's too. NULL stands for free. */
    void (*dispose)(void *value, void *context);
    void *context;
} moat_cache_options;

/* A pinned entry. It and its value stay until it is unpinned, even if it expires or is replaced, or
   its cache is destroyed. Later releases may add fields at the end. */
typedef struct moat_cache_entry {
    void *value;
    size_t size;
} moat_cache_entry;

/* Later releases may add fields at the end. */
typedef struct moat_cache_stats {
    size_t entries;      /* that have not been dropped, replaced or removed */
    size_t bytes;        /* of the budget in use */
    size_t pinned_bytes; /* the part of those that cannot be dropped */
    uint64_t hits;
    uint64_t misses;
    uint64_t evictions; /* for the budget, or because memory was short */
    uint64_t expirations;
} moat_cache_stats;

/* `options_size` is sizeof *options. On failure, NULL with errno set to EINVAL or ENOMEM. */
moat_cache *moat_cache_create(const moat_cache_options *options, size_t options_size);

/* Gives `value`, which takes `size` bytes, to the cache, and copies the key. Unless `pinned` is
   NULL, it receives the new entry, pinned. Returns 0; or else the value is still the caller's:
   ENOSPC if it does not fit beside what is pinned, ENOMEM, EINVAL. But for EINVAL, the key's old
   value is removed in any case. */
int moat_cache_put(moat_cache *cache, const void *key, size_t key_size, void *value, size_t size,
                   const moat_cache_entry **pinned);

/* The key's entry, pinned. Otherwise NULL with errno set to ENOENT or EINVAL. */
const moat_cache_entry *moat_cache_pin(moat_cache *cache, const void *key, size_t key_size);

/* Each of these returns 0 or EINVAL, and moat_cache_remove also ENOENT. */
int moat_cache_unpin(const moat_cache_entry *entry);
int moat_cache_remove(moat_cache *cache, const void *key, size_t key_size);
int moat_cache_clear(moat_cache *cache);
int moat_cache_read_stats(moat_cache *cache, moat_cache_stats *stats, size_t stats_size);
/* When it returns, only entries that are still pinned have yet to be disposed of. */
int moat_cache_destroy(moat_cache *cache);

/* ---- Expiry ---- */

/* Drops what is due in every cache and discardable block, and gives the memory back. Returns the
   milliseconds until more is due, or -1 if nothing will be: a timeout for poll or epoll_wait. */
int moat_expiry_tick(void);

/* Drops all that is not pinned, due or not, and gives the memory back. */
void moat_expiry_shed(void);

/* For tests: replaces the clock of all expiry, or restores it if NULL. It counts nanoseconds and
   never goes back. Set it while no cache or discardable block holds anything. */
void moat_expiry_set_clock(uint64_t (*now_ns)(void));

#ifdef __cplusplus
}
#endif

#endif
