#include "heap/cache.h"

#include "heap/metadata.h"
#include "heap/private.h"
#include "heap/recall.h"
#include "heap/trimming.h"
#include "heap/upkeep.h"
#include "heap/waiting.h"
#include "os/random.h"

enum {
    SHRINKING_STACK_DIVISOR = 4, // of the full length
    // A class of larger slots gets a bin only once the thread has shown that it needs one.
    LARGEST_EAGER_SLOT = 256,
    USES_BEFORE_A_BIN = 32,
    MOST_COMMON_USES = 256,      // of all such classes, by a thread that has an arena to itself
    LARGEST_CROWDED_SLOT = 1024, // with more threads than arenas, larger slots never get one
    LARGEST_IDLE_SLOT = 1024,    // the quarantine of larger ones ends when their bin lies idle
    LARGEST_WAITING_SLOT = 16 * 1024, // a larger one waits alone in the outbound queue
    FEWEST_TO_SORT = 16,
    COMMON_ARENA = 0,
    IDLE_CHECK_UNITS = MIB / UNIT,
    NEARLY_EMPTY_BYTES = 16 * MIB,
    SLOW_CALLS_FOR_UPKEEP = 16,
};

const struct cache no_cache = {.tag = TAG_ARENA + ARENA_COUNT};

struct lock shared_cache_lock;
static struct cache *shared_cache;

// Each cached slot may be all that keeps a slab alive, so a heap that is emptying holds few.
static void shrink(struct cache *cache) {
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        bin_drain(&cache->bins[class], SIZE_MAX);
    }
    cache->shrinking = true;
}

static bool trim(struct cache *cache) {
    bool purged = false;
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        purged |= bin_trim(&cache->bins[class], class);
    }
    cache->shrinking = true;
    return purged;
}

static void note_growth(struct cache *cache, size_t units) {
    if (UNLIKELY(PEEK(waiting.has_begun)) && units != 0) {
        waiting_note_growth();
    }
    cache->growth += units;
    if (cache->growth < IDLE_CHECK_UNITS) {
        return;
    }
    cache->growth = 0;
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        struct bin *bin = &cache->bins[class];
        uint32_t digest = (uint32_t)(bin_ready_count(bin) << 16 | bin->turn);
        if (digest == cache->seen[class]) {
            bin_drain(bin, bin->slot_size <= LARGEST_IDLE_SLOT ? SIZE_MAX : 0);
        }
        cache->seen[class] = digest;
    }
    if (cache->arena < ARENA_COUNT) {
        trimming_note_growth();
    }
}

static void refill(struct cache *cache, size_t class) {
    size_t growth = bin_refill(&cache->bins[class], class, cache->arena, &cache->placement);
    cache->shrinking = false;
    cache->seen[class] = UINT32_MAX;
    note_growth(cache, growth);
}

static struct slot take_one(struct cache *cache, size_t arena, size_t class) {
    struct slot slot = {0};
    size_t growth = 0;
    arena_take(arena, class, &slot, 1, &cache->placement, &growth);
    note_growth(cache, growth);
    return slot;
}

static bool is_eager(const struct cache *cache, size_t class) {
    size_t arena = cache->arena;
    if (size_classes[class].slot_size <= LARGEST_EAGER_SLOT || arena >= FIRST_PRIVATE) {
        return true;
    }
    if (arena == COMMON_ARENA || arena_is_shared(arena)) {
        return false;
    }
    // A thread that takes over an arena is likely to do as the one before it did.
    return cache->common_uses >= MOST_COMMON_USES || arena_has_class(arena, class);
}

static struct slot pop(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    size_t slot_size = size_classes[class].slot_size;
    if (bin->bottom == NULL && !is_eager(cache, class)) {
        // All threads share the slabs of classes that they seldom use.
        if (bin->turn < USES_BEFORE_A_BIN) {
            bin->turn++;
            cache->common_uses++;
            return take_one(cache, COMMON_ARENA, class);
        }
        if (slot_size > LARGEST_CROWDED_SLOT && arena_is_shared(cache->arena)) {
            return take_one(cache, cache->arena, class);
        }
    }
    bool shuffled = option_of(settings_of(cache->arena), OPTION_RANDOM) == RANDOM_ORDER;
    while (bin->bottom != NULL || bin_open(bin, class)) {
        if (shuffled ? !bin_offers_a_choice(bin, bin->top) : bin_ready_count(bin) == 0) {
            refill(cache, class);
        }
        if (bin_ready_count(bin) == 0) {
            break;
        }
        if (shuffled) {
            bin_choose(bin, bin->top, &cache->placement);
        }
        struct slot slot = *bin->top++;
        if (shuffled) {
            bin_choose(bin, bin->top, &cache->placement); // for strict's fast path
        }
        // Not held: a blank, or a slot that two frees at one instant put in two caches.
        if (state_is_held(PEEK(*slot.state))) {
            return slot;
        }
    }
    return (struct slot){0};
}

static void relieve(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    bool was_full = bin->top == bin->limit;
    bool stays_short = cache->shrinking && class != OUTBOUND;
    if (class == OUTBOUND && bin_ready_count(bin) >= FEWEST_TO_SORT) {
        bin_sort(bin);
    }
    if (bin_flush(bin, class == OUTBOUND || stays_short ? 0 : bin_ready_count(bin) / 2)) {
        if (arena_lent_bytes(cache->arena) < NEARLY_EMPTY_BYTES) {
            shrink(cache);
        }
    } else if (was_full && (!stays_short || bin_stack_limit(bin) < bin_longest_stack(class) /
                                                                       SHRINKING_STACK_DIVISOR)) {
        bin_lengthen(bin, class);
    }
}

static void push(struct cache *cache, struct slot slot, map_entry entry) {
    size_t class = entry_detail(entry);
    bool has_bin = cache->bins[class].bottom != NULL;
    bool is_own = entry_owner(entry) == cache->arena;
    bool stays = is_own && (has_bin || is_eager(cache, class));
    size_t bin_index = stays ? class : OUTBOUND;
    struct bin *bin = &cache->bins[bin_index];
    if (bin->bottom == NULL && !bin_open(bin, bin_index)) {
        arenas_give(&slot, 1);
        return;
    }
    if (bin->top == bin->limit) {
        relieve(cache, bin_index);
    }
    bin_add(bin, bin->top, slot, PEEK(settings_of(cache->arena)->quarantine));
    if (!stays && (is_bulky(entry) || is_own)) {
        relieve(cache, OUTBOUND);
        if (size_classes[class].slot_size > LARGEST_WAITING_SLOT) {
            bin_drain(bin, 1);
        }
    }
}

void cache_open(struct cache *cache, size_t arena) {
    cache->arena = arena;
    cache->tag = TAG_ARENA + arena;
    cache->placement = random_secret();
}

void cache_discard(struct cache *cache) {
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        bin_discard(&cache->bins[class], class);
    }
    cache->tag = 0;
}

static struct cache *create(void) {
    struct cache *cache = metadata_allocate(sizeof *cache);
    size_t arena = cache != NULL ? arena_join() : ARENA_COUNT;
    if (arena == ARENA_COUNT) {
        if (cache != NULL) {
            metadata_free(cache);
        }
        return NULL;
    }
    cache_open(cache, arena);
    return cache;
}

struct cache *cache_create(void) {
    struct cache *cache = create();
    if (cache != NULL) {
        recall_enrol(cache);
    }
    return cache;
}

void cache_destroy(struct cache *cache) {
    recall_withdraw(cache);
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        bin_drain(&cache->bins[class], 0);
    }
    cache_discard(cache);
    arena_leave(cache->arena);
    metadata_free(cache);
}

// NULL for a thread's own cache.
FAST_PATH struct lock *lock_of(const struct cache *cache) {
    struct moat_heap *heap = private_heap(cache->arena);
    return heap != NULL ? &heap->cache_lock : cache == &no_cache ? &shared_cache_lock : NULL;
}

// Returns the cache to work on, or NULL if there is none to be had. Always followed by leave.
FAST_PATH struct cache *enter(struct cache *cache) {
    if (LIKELY(lock_of(cache) == NULL)) {
        POKE(cache->announcement, EVERY_BIN);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (UNLIKELY(PEEK(cache->is_recalled))) {
            recall_end(cache);
        }
        return cache;
    }
    lock_acquire(lock_of(cache));
    if (cache != &no_cache) {
        return cache->tag != 0 ? cache : NULL;
    }
    if (shared_cache == NULL) {
        shared_cache = create();
        if (shared_cache != NULL) {
            arena_leave(shared_cache->arena); // it is no thread, and must not keep one out
        }
    }
    return shared_cache;
}

FAST_PATH void leave(struct cache *cache) {
    if (UNLIKELY(lock_of(cache) != NULL)) {
        lock_release(lock_of(cache));
        return;
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    POKE(cache->announcement, NO_BIN);
    if (UNLIKELY(++cache->slow_calls >= SLOW_CALLS_FOR_UPKEEP)) {
        cache->slow_calls = upkeep_offer(cache) ? SLOW_CALLS_FOR_UPKEEP : 0;
    }
}

struct slot cache_pop(struct cache *cache, size_t class) {
    struct cache *entered = enter(cache);
    struct slot slot = entered != NULL ? pop(entered, class) : (struct slot){0};
    leave(cache);
    return slot;
}

struct slot cache_pop_noted(struct cache *cache, size_t class) {
    if (lock_of(cache) != NULL || !arena_open_noted()) {
        return cache_pop(cache, class);
    }
    struct slot slot = take_one(enter(cache), NOTED_ARENA, class);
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
    if (lock_of(cache) == NULL) {
        note_growth(enter(cache), units);
        cache->slow_calls = SLOW_CALLS_FOR_UPKEEP; // a large block is worth a look at the clock
        leave(cache);
    }
}

bool cache_trim(struct cache *cache) {
    lock_acquire(&shared_cache_lock);
    bool purged = shared_cache != NULL && trim(shared_cache);
    lock_release(&shared_cache_lock);
    if (cache != &no_cache) {
        purged |= enter(cache) != NULL && trim(cache);
        leave(cache);
    }
    return purged;
}

bool cache_make_way(struct cache *cache, const void *block, size_t class) {
    struct cache *entered = enter(cache);
    bool drains = entered != NULL && arenas_would_drain(block, class);
    if (drains) {
        bin_drain(&entered->bins[class], SIZE_MAX);
    }
    leave(cache);
    return drains;
}

struct sampler *cache_sampler(struct cache *cache) {
    static struct sampler shared_sampler;
    return cache != &no_cache ? &cache->sampler : &shared_sampler;
}

size_t cache_held_bytes(struct cache *cache) {
    size_t bytes = 0;
    if (cache != &no_cache) {
        enter(cache);
        for (size_t class = 1; class < CLASS_COUNT; class ++) {
            bytes += bin_held_bytes(&cache->bins[class]);
        }
        leave(cache);
    }
    return bytes;
}
