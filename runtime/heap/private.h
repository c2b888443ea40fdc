// Private heaps. Each is a cache under a lock, an arena and a pool of its own, so the code that
// serves the default heap serves it too. One number names all three.
#pragma once

#include "heap/cache.h"
#include "heap/lookup.h"
#include "heap/sample.h"
#include "report/violation.h"

enum { FIRST_PRIVATE = ARENA_COUNT, NUMBER_COUNT = 16384 };

// The record is never freed, so a stale number or pointer still finds one.
struct moat_heap {
    struct link link; // among the live or the dead
    long users;       // threads whose malloc draws on it; negative once it is destroyed
    size_t number;
    struct lock cache_lock;
    struct list regions; // changes under the window's lock
    struct settings settings;
    char name[HEAP_NAME_BYTES];
    struct cache cache;
    struct arena arena;

    // These too change under the window's lock.
    moat_access access;
    bool is_concealed;
    bool keeps_addresses; // a block has been freed for ever
    size_t mapped_units;
    struct free_runs free_runs;
    struct run lane;
    struct samples samples;
};

// By number. NULL until the first is made.
INTERNAL struct moat_heap **private_heaps;
// The heap that this thread's malloc draws on, or NULL.
INTERNAL THREAD_LOCAL struct moat_heap *thread_heap;

// `number` is a pool, an arena or a lane. NULL if that is the default heap's.
FAST_PATH struct moat_heap *private_heap(size_t number) {
    if (LIKELY(number < FIRST_PRIVATE)) {
        return NULL;
    }
    // Both pair with releases in private_create.
    struct moat_heap **table = __atomic_load_n(&private_heaps, __ATOMIC_ACQUIRE);
    return table != NULL ? __atomic_load_n(&table[number % NUMBER_COUNT], __ATOMIC_ACQUIRE) : NULL;
}

FAST_PATH const struct settings *settings_of(size_t number) {
    const struct moat_heap *heap = private_heap(number);
    return heap != NULL ? &heap->settings : &settings;
}

FAST_PATH bool is_protected(const struct moat_heap *heap) {
    return heap != NULL && PEEK(heap->access) != MOAT_READ_WRITE;
}

// The private heap of a live block, or NULL. It may take the window's lock.
struct moat_heap *private_heap_of(struct block block);

// Each of these that returns an int gives 0 or an errno value.

// NULL if memory or numbers are short.
struct moat_heap *private_create(const char *name, const struct options *options);
int private_destroy(struct moat_heap *heap);
// Sets thread_heap. `heap` may be NULL.
int private_use(struct moat_heap *heap);
int private_protect(struct moat_heap *heap, moat_access access);
int private_conceal(struct moat_heap *heap);
bool private_is_live(const struct moat_heap *heap);

// For heap.c, which does the same for the default heap.
void private_heaps_lock(void);
void private_heaps_unlock(void);
void private_heaps_after_fork(void);
bool private_heaps_trim(void);
size_t private_heaps_used_units(void);

// Between these, no heap is destroyed or protected.
void private_heaps_hold(void);
void private_heaps_let_go(void);

// For a scan, which holds every lock: makes inaccessible heaps readable, or ends that.
bool private_heaps_expose(bool exposed);
