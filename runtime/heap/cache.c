#include "heap/cache.h"

#include "heap/metadata.h"
#include "os/random.h"

#include <string.h>

enum {
    OUTBOUND_RING = 64,
    OUTBOUND_DELAY = 4,
    FIRST_ROOM = 2, // a bin starts with room for its quarantine and this many more
    IDLE_CHECK_UNITS = MIB / UNIT,
    NEARLY_EMPTY_BYTES = 16 * MIB,
};

const struct cache no_cache = {.tag = TAG_ARENA + ARENA_COUNT};

struct lock shared_cache_lock;
static struct cache *shared_cache;

static size_t ring_size_of(size_t class) {
    return class == OUTBOUND ? OUTBOUND_RING : size_classes[class].ring_size;
}

static size_t full_delay_of(size_t class) {
    return class == OUTBOUND ? OUTBOUND_DELAY : size_classes[class].delay;
}

static void shorten(struct bin *bin, size_t class) {
    bin->limit = (uint32_t)(full_delay_of(class) + FIRST_ROOM);
}

static void lengthen(struct bin *bin) {
    bin->limit = (uint32_t)min_size(2 * (size_t)bin->limit, (size_t)bin->mask + 1);
}

// Refills and flushes aim here, so that neither is soon followed by the other.
static size_t midpoint(const struct bin *bin, size_t class) {
    return (bin->limit + full_delay_of(class) + 1) / 2;
}

static bool ensure_ring(struct bin *bin, size_t class) {
    if (bin->ring == NULL) {
        bin->ring = metadata_allocate(ring_size_of(class) * sizeof(struct slot));
        if (bin->ring == NULL) {
            return false;
        }
        bin->mask = (uint32_t)ring_size_of(class) - 1;
        shorten(bin, class);
    }
    return true;
}

// Returns the oldest slots to their arenas. True if memory went back to the system.
static bool flush(struct bin *bin, size_t keep) {
    bool purged = false;
    while (bin_count(bin) > keep) {
        size_t before_wrap = bin->mask + 1 - (bin->head & bin->mask);
        size_t count = min_size(bin_count(bin) - keep, before_wrap);
        purged |= arenas_give(bin_slot(bin, bin->head), count);
        bin->head += (uint32_t)count;
    }
    return purged;
}

// Each cached slot may be all that keeps a slab alive, so a heap that is emptying holds few.
static bool shrink(struct cache *cache, size_t most_kept) {
    bool purged = false;
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        struct bin *bin = &cache->bins[class];
        if (bin->ring != NULL) {
            purged |= flush(bin, min_size(full_delay_of(class), most_kept));
            shorten(bin, class);
        }
    }
    cache->shrinking = true;
    return purged;
}

static void note_growth(struct cache *cache, size_t units) {
    cache->growth += units;
    if (cache->growth < IDLE_CHECK_UNITS) {
        return;
    }
    cache->growth = 0;
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        struct bin *bin = &cache->bins[class];
        if (bin->ring != NULL && bin->seen_moves == bin->head + bin->tail) {
            flush(bin, 0);
            shorten(bin, class);
        }
        bin->seen_moves = bin->head + bin->tail;
    }
}

// Puts slots from the arena ahead of those in quarantine. False if memory is short.
static bool refill(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    if (!ensure_ring(bin, class)) {
        return false;
    }
    struct slot waiting[MOST_DELAY];
    size_t waiting_count = bin_count(bin);
    for (uint32_t index = 0; index < waiting_count; index++) {
        waiting[index] = *bin_slot(bin, bin->head + index);
    }
    size_t growth = 0;
    size_t taken = arena_take(cache->tag - TAG_ARENA, class, bin->ring,
                              midpoint(bin, class) - waiting_count, &cache->placement, &growth);
    memcpy(bin->ring + taken, waiting, waiting_count * sizeof(struct slot));
    bin->head = 0;
    bin->tail = (uint32_t)(taken + waiting_count);
    bin->seen_moves = UINT32_MAX;
    lengthen(bin);
    cache->shrinking = false;
    note_growth(cache, growth);
    return taken != 0;
}

static struct slot pop(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    size_t delay = class_delay(class);
    for (;;) {
        while (bin_count(bin) <= delay) {
            if (!refill(cache, class)) {
                return (struct slot){0};
            }
        }
        struct slot *oldest = bin_slot(bin, bin->head);
        struct slot *chosen = oldest;
        if (setting(OPTION_RANDOM) == RANDOM_ORDER) {
            size_t ready = bin_count(bin) - delay;
            chosen = bin_slot(bin, bin->head + (uint32_t)random_below(&cache->placement, ready));
        }
        struct slot slot = *chosen;
        *chosen = *oldest;
        bin->head++;
        // Two frees at one instant put a slot in two caches. The later taker drops it.
        if (state_is_held(PEEK(*slot.state))) {
            return slot;
        }
    }
}

static void push(struct cache *cache, struct slot slot, map_entry entry) {
    size_t class = entry_tag(entry) == cache->tag ? entry_detail(entry) : OUTBOUND;
    struct bin *bin = &cache->bins[class];
    if (!ensure_ring(bin, class)) {
        arenas_give(&slot, 1);
        return;
    }
    if (bin_count(bin) >= bin->limit || (class == OUTBOUND && is_bulky(entry))) {
        size_t keep = class == OUTBOUND ? OUTBOUND_DELAY : midpoint(bin, class);
        if (flush(bin, keep)) {
            if (arena_lent_bytes(cache_arena(cache)) < NEARLY_EMPTY_BYTES) {
                shrink(cache, MOST_DELAY);
            }
            arenas_trim(true);
        } else if (!cache->shrinking || class == OUTBOUND) {
            lengthen(bin);
        }
    }
    *bin_slot(bin, bin->tail++) = slot;
}

struct cache *cache_create(void) {
    struct cache *cache = metadata_allocate(sizeof *cache);
    size_t arena = cache != NULL ? arena_join() : ARENA_COUNT;
    if (arena == ARENA_COUNT) {
        if (cache != NULL) {
            metadata_free(cache);
        }
        return NULL;
    }
    cache->tag = TAG_ARENA + arena;
    cache->placement = random_secret();
    return cache;
}

void cache_destroy(struct cache *cache) {
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        if (cache->bins[class].ring != NULL) {
            flush(&cache->bins[class], 0);
            metadata_free(cache->bins[class].ring);
        }
    }
    arena_leave(cache_arena(cache));
    metadata_free(cache);
}

// Returns the cache to work on, or NULL if memory is short. Always followed by leave.
static struct cache *enter(struct cache *cache) {
    if (cache != &no_cache) {
        return cache;
    }
    lock_acquire(&shared_cache_lock);
    if (shared_cache == NULL) {
        shared_cache = cache_create();
        if (shared_cache != NULL) {
            arena_leave(cache_arena(shared_cache)); // it is no thread, and must not keep one out
        }
    }
    return shared_cache;
}

static void leave(const struct cache *cache) {
    if (cache == &no_cache) {
        lock_release(&shared_cache_lock);
    }
}

struct slot cache_pop(struct cache *cache, size_t class) {
    struct cache *entered = enter(cache);
    struct slot slot = entered != NULL ? pop(entered, class) : (struct slot){0};
    leave(cache);
    return slot;
}

void cache_push(struct cache *cache, struct slot slot, map_entry entry) {
    struct cache *entered = enter(cache);
    if (entered != NULL) {
        push(entered, slot, entry);
    } else {
        arenas_give(&slot, 1);
    }
    leave(cache);
}

void cache_note_growth(struct cache *cache, size_t units) {
    if (cache != &no_cache) {
        note_growth(cache, units);
    }
}

bool cache_trim(struct cache *cache) {
    lock_acquire(&shared_cache_lock);
    bool purged = shared_cache != NULL && shrink(shared_cache, 1);
    lock_release(&shared_cache_lock);
    return (cache != &no_cache && shrink(cache, 1)) || purged;
}

size_t cache_arena(const struct cache *cache) {
    return cache != &no_cache ? cache->tag - TAG_ARENA : 0;
}

size_t cache_held_bytes(const struct cache *cache) {
    size_t bytes = 0;
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        bytes += bin_count(&cache->bins[class]) * size_classes[class].slot_size;
    }
    return bytes;
}
