#include "heap/cache.h"

#include "heap/metadata.h"
#include "heap/private.h"
#include "heap/waiting.h"
#include "os/bytes.h"
#include "os/random.h"

enum {
    OUTBOUND_STACK = 64,
    OUTBOUND_DELAY = 4,
    SHORTEST_STACK = 2,
    SHRINKING_STACK_DIVISOR = 4, // of the full length
    // A class of larger slots gets a bin only once the thread has shown that it needs one.
    LARGEST_EAGER_SLOT = 256,
    USES_BEFORE_A_BIN = 32,
    MOST_COMMON_USES = 256,      // of all such classes, by a thread that has an arena to itself
    LARGEST_CROWDED_SLOT = 1024, // with more threads than arenas, larger slots never get one
    LARGEST_IDLE_SLOT = 1024,    // the quarantine of larger ones ends when their bin lies idle
    LARGEST_WAITING_SLOT = 16 * 1024, // a larger one waits alone in the outbound queue
    COMMON_ARENA = 0,
    IDLE_CHECK_UNITS = MIB / UNIT,
    NEARLY_EMPTY_BYTES = 16 * MIB,
};

const struct cache no_cache = {.tag = TAG_ARENA + ARENA_COUNT};

struct lock shared_cache_lock;
static struct cache *shared_cache;

// Fills the empty places in a queue. It is never held, so whoever takes it from the stack drops it.
static const slot_state never_held = STATE_AVAILABLE;
static const struct slot blank = {NULL, (slot_state *)&never_held};

static size_t stack_size_of(size_t class) {
    return class == OUTBOUND ? OUTBOUND_STACK : size_classes[class].stack_size;
}

static size_t stack_limit(const struct bin *bin) {
    return (size_t)(bin->bottom - bin->limit);
}

static void lengthen(struct bin *bin, size_t class) {
    bin->limit = bin->bottom - min_size(2 * stack_limit(bin), stack_size_of(class));
}

static bool open_bin(struct bin *bin, size_t class) {
    size_t delay = class == OUTBOUND ? OUTBOUND_DELAY : size_classes[class].delay;
    struct slot *slots = metadata_allocate((stack_size_of(class) + delay) * sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    struct slot *bottom = slots + stack_size_of(class);
    for (size_t index = 0; index < delay; index++) {
        bottom[index] = blank;
    }
    *bin = (struct bin){.top = bottom,
                        .bottom = bottom,
                        .limit = bottom - SHORTEST_STACK,
                        .queue_mask = (uint16_t)(delay - 1),
                        .slot_size = size_classes[class].slot_size};
    return true;
}

// Moves slots towards the bottom of a stack.
static struct slot *slide(struct slot *to, const struct slot *from, size_t count) {
    return bytes_copy(to, from, count * sizeof *to);
}

// Returns all but the top `keep` ready slots to their arenas. True if memory went back to the
// system.
static bool flush(struct bin *bin, size_t keep) {
    bool purged = arenas_give(bin->top + keep, bin_ready_count(bin) - keep);
    bin->top = slide(bin->bottom - keep, bin->top, keep);
    return purged;
}

// Returns all that an open bin has but the last `keep` slots to be freed, and makes it short.
static bool drain(struct bin *bin, size_t keep) {
    bool purged = flush(bin, 0);
    bin->limit = bin->bottom - SHORTEST_STACK;
    for (size_t age = keep; age <= bin->queue_mask; age++) {
        struct slot *queued = &bin->bottom[(bin->turn - 1U - age) & bin->queue_mask];
        purged |= arenas_give(queued, 1);
        *queued = blank;
    }
    return purged;
}

// Each cached slot may be all that keeps a slab alive, so a heap that is emptying holds few.
static bool shrink(struct cache *cache, size_t keep) {
    bool purged = false;
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        purged |= cache->bins[class].bottom != NULL && drain(&cache->bins[class], keep);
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
        if (bin->bottom != NULL && digest == cache->seen[class]) {
            drain(bin, bin->slot_size <= LARGEST_IDLE_SLOT ? SIZE_MAX : 0);
        }
        cache->seen[class] = digest;
    }
}

// Fills the stack to half its limit, so that neither a refill nor a flush soon follows.
static void refill(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    size_t wanted = stack_limit(bin) / 2 - bin_ready_count(bin);
    size_t growth = 0;
    size_t taken =
        arena_take(cache->arena, class, bin->top - wanted, wanted, &cache->placement, &growth);
    if (taken < wanted) {
        slide(bin->top - taken, bin->top - wanted, taken);
    }
    bin->top -= taken;
    // They have waited long, and are out of the processor's cache.
    for (size_t index = 0; UNLIKELY(PEEK(settings.sweeps)) && index < taken; index++) {
        __builtin_prefetch(bin->top[index].start, 1);
        __builtin_prefetch(bin->top[index].start + bin->slot_size - 1, 1);
    }
    lengthen(bin, class);
    cache->shrinking = false;
    cache->seen[class] = UINT32_MAX;
    note_growth(cache, growth);
}

static struct slot take_one(struct cache *cache, size_t arena, size_t class) {
    struct slot slot = blank;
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
    while (bin->bottom != NULL || open_bin(bin, class)) {
        if (shuffled ? !bin_offers_a_choice(bin) : bin_ready_count(bin) == 0) {
            refill(cache, class);
        }
        if (bin_ready_count(bin) == 0) {
            break;
        }
        if (shuffled) {
            bin_choose(bin, &cache->placement);
        }
        struct slot slot = *bin->top++;
        if (shuffled) {
            bin_choose(bin, &cache->placement); // for strict's fast path
        }
        // Not held: a blank, or a slot that two frees at one instant put in two caches.
        if (state_is_held(PEEK(*slot.state))) {
            return slot;
        }
    }
    return blank;
}

static void relieve(struct cache *cache, size_t class) {
    struct bin *bin = &cache->bins[class];
    bool was_full = bin->top == bin->limit;
    bool stays_short = cache->shrinking && class != OUTBOUND;
    if (flush(bin, class == OUTBOUND || stays_short ? 0 : bin_ready_count(bin) / 2)) {
        if (arena_lent_bytes(cache->arena) < NEARLY_EMPTY_BYTES) {
            shrink(cache, SIZE_MAX);
        }
        arenas_trim(true);
    } else if (was_full && (!stays_short ||
                            stack_limit(bin) < stack_size_of(class) / SHRINKING_STACK_DIVISOR)) {
        lengthen(bin, class);
    }
}

static void push(struct cache *cache, struct slot slot, map_entry entry) {
    size_t class = entry_detail(entry);
    bool has_bin = cache->bins[class].bottom != NULL;
    bool is_own = entry_owner(entry) == cache->arena;
    bool stays = is_own && (has_bin || is_eager(cache, class));
    size_t bin_index = stays ? class : OUTBOUND;
    struct bin *bin = &cache->bins[bin_index];
    if (bin->bottom == NULL && !open_bin(bin, bin_index)) {
        arenas_give(&slot, 1);
        return;
    }
    if (bin->top == bin->limit) {
        relieve(cache, bin_index);
    }
    bin_add(bin, slot, PEEK(settings_of(cache->arena)->quarantine));
    if (!stays && (is_bulky(entry) || is_own)) {
        relieve(cache, OUTBOUND);
        if (size_classes[class].slot_size > LARGEST_WAITING_SLOT) {
            drain(bin, 1);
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
        if (cache->bins[class].bottom != NULL) {
            metadata_free(cache->bins[class].bottom - stack_size_of(class));
        }
    }
    cache->tag = 0;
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
    cache_open(cache, arena);
    return cache;
}

void cache_destroy(struct cache *cache) {
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        if (cache->bins[class].bottom != NULL) {
            drain(&cache->bins[class], 0);
        }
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
        return cache;
    }
    lock_acquire(lock_of(cache));
    if (cache != &no_cache) {
        return cache->tag != 0 ? cache : NULL;
    }
    if (shared_cache == NULL) {
        shared_cache = cache_create();
        if (shared_cache != NULL) {
            arena_leave(shared_cache->arena); // it is no thread, and must not keep one out
        }
    }
    return shared_cache;
}

FAST_PATH void leave(const struct cache *cache) {
    if (UNLIKELY(lock_of(cache) != NULL)) {
        lock_release(lock_of(cache));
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
    return take_one(cache, NOTED_ARENA, class);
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
        note_growth(cache, units);
    }
}

bool cache_trim(struct cache *cache) {
    lock_acquire(&shared_cache_lock);
    bool purged = shared_cache != NULL && shrink(shared_cache, 1);
    lock_release(&shared_cache_lock);
    if (cache != &no_cache) {
        purged |= enter(cache) != NULL && shrink(cache, 1);
        leave(cache);
    }
    return purged;
}

struct sampler *cache_sampler(struct cache *cache) {
    static struct sampler shared_sampler;
    return cache != &no_cache ? &cache->sampler : &shared_sampler;
}

size_t cache_held_bytes(const struct cache *cache) {
    size_t bytes = 0;
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        const struct bin *bin = &cache->bins[class];
        for (struct slot *slot = bin->top; slot != NULL && slot <= bin->bottom + bin->queue_mask;
             slot++) {
            bytes += slot->start != NULL ? bin->slot_size : 0;
        }
    }
    return bytes;
}
