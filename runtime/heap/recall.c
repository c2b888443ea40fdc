#include "heap/recall.h"

#include "os/barrier.h"

// Added to an announcement, so that the next one, which overwrites it, shows.
enum { SEEN = 1 };

struct lock recall_lock;

static struct list active;
static struct list idle; // and not yet trimmed

static size_t cache_count;

static struct cache *cache_of(struct link *link) {
    return (void *)((char *)link - offsetof(struct cache, link));
}

static void move_to(struct list *list, struct cache *cache) {
    if (cache->list != NULL) {
        list_remove(cache->list, &cache->link);
    }
    POKE(cache_count, cache_count + (list != NULL) - (cache->list != NULL));
    cache->list = list;
    if (list != NULL) {
        list_append(list, &cache->link);
    }
}

void recall_enrol(struct cache *cache) {
    lock_acquire(&recall_lock);
    move_to(&active, cache);
    lock_release(&recall_lock);
}

void recall_withdraw(struct cache *cache) {
    lock_acquire(&recall_lock);
    move_to(NULL, cache);
    lock_release(&recall_lock);
    recall_end(cache);
}

void recall_forget_others(struct cache *survivor) {
    active = (struct list){0};
    idle = (struct list){0};
    cache_count = 0;
    if (survivor != &no_cache) {
        survivor->list = NULL;
        move_to(&active, survivor);
    }
}

size_t recall_cache_count(void) {
    return PEEK(cache_count);
}

void recall_end(struct cache *cache) {
    lock_acquire(&cache->recall_lock);
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        struct bin *bin = &cache->bins[class];
        if (bin->top == SHUT) {
            bin->top = bin->bottom;
            bin->limit = bin->bottom != NULL ? bin->bottom - SHORTEST_STACK : NULL;
        }
    }
    POKE(cache->is_recalled, false);
    lock_release(&cache->recall_lock);
}

static uintptr_t announcement_of(const struct cache *cache) {
    return PEEK(cache->announcement) & ~(uintptr_t)SEEN;
}

// Shuts all the bins that it can, and gives their tops. The others have SHUT there.
static void shut(struct cache *cache, struct slot **tops) {
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        tops[class] = __atomic_exchange_n(&cache->bins[class].top, SHUT, __ATOMIC_SEQ_CST);
    }
    bool is_sure = barrier_in_all_threads();
    uintptr_t in_use = announcement_of(cache);
    is_sure = is_sure && barrier_in_all_threads(); // now all that came before that can be seen
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        struct bin *bin = &cache->bins[class];
        struct slot *top = SHUT;
        // A call that was under way has written its own top over SHUT, or may be about to.
        if (!is_sure || (uintptr_t)bin == in_use || PEEK(bin->top) != SHUT) {
            __atomic_compare_exchange_n(&bin->top, &top, tops[class], false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED);
            tops[class] = SHUT;
        }
    }
}

static bool trim_bins(struct cache *cache) {
    static struct slot *tops[CLASS_COUNT]; // not on the stack, which may be small
    bool purged = false;
    shut(cache, tops);
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        if (tops[class] != SHUT) {
            struct bin copy = cache->bins[class];
            copy.top = tops[class];
            purged |= bin_trim(&copy, class);
        }
    }
    return purged;
}

static bool recall(struct cache *cache) {
    bool purged = false;
    lock_acquire(&cache->recall_lock);
    if (!cache->is_recalled) {
        POKE(cache->is_recalled, true);
        // After the barrier, a slow path has been announced or will wait for the lock.
        bool is_free = barrier_in_all_threads() && announcement_of(cache) != EVERY_BIN &&
                       barrier_in_all_threads();
        purged = is_free && trim_bins(cache);
        POKE(cache->is_recalled, is_free);
    }
    lock_release(&cache->recall_lock);
    return purged;
}

void recall_take_stock(void) {
    lock_acquire(&recall_lock);
    for (struct link *link = active.first; link != NULL;) {
        struct cache *cache = cache_of(link);
        link = link->next;
        if (!PEEK(cache->is_recalled) &&
            (__atomic_fetch_or(&cache->announcement, SEEN, __ATOMIC_RELAXED) & SEEN)) {
            move_to(&idle, cache);
        }
    }
    lock_release(&recall_lock);
}

bool recall_next_idle(const struct cache *own) {
    lock_acquire(&recall_lock);
    struct link *link = idle.first;
    if (link != NULL) {
        struct cache *cache = cache_of(link);
        move_to(&active, cache);
        if (cache != own && (PEEK(cache->announcement) & SEEN)) {
            recall(cache);
        }
    }
    lock_release(&recall_lock);
    return link != NULL;
}

bool recall_all(const struct cache *own) {
    // In a handler of fork, locks do nothing. And trim=off is the way to do without the barrier.
    if (lock_is_any_held() || setting(OPTION_TRIM) == TRIM_OFF) {
        return false;
    }
    bool purged = false;
    lock_acquire(&recall_lock);
    while (idle.first != NULL) {
        move_to(&active, cache_of(idle.first));
    }
    for (struct link *link = active.first; link != NULL; link = link->next) {
        purged |= cache_of(link) != own && recall(cache_of(link));
    }
    lock_release(&recall_lock);
    return purged;
}
