#include "heap/private.h"

#include "heap/metadata.h"
#include "heap/purge.h"
#include "heap/region.h"
#include "heap/trimming.h"
#include "heap/window.h"
#include "os/bytes.h"
#include "os/text.h"

#include <errno.h>

// A record waits behind this many others, so that a stale pointer is refused for a while.
enum { DEAD_BEFORE_REUSE = 16, DESTROYED = -1 };

struct moat_heap **private_heaps;
THREAD_LOCAL struct moat_heap *thread_heap;

// Guards the rest. Taken before any cache's lock.
static struct lock heaps_lock;
static struct list live;
static struct list dead;
static size_t dead_count;
static size_t next_number = FIRST_PRIVATE;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define FOR_EACH_LIVE(heap)                                           \
    for (struct moat_heap *heap = (void *)live.first; (heap) != NULL; \
         (heap) = (void *)(heap)->link.next)
// NOLINTEND(bugprone-macro-parentheses)

struct moat_heap *private_heap_of(struct block block) {
    if (block.state != NULL) {
        return private_heap(entry_owner(block.entry));
    }
    if (!(block.marks & MARK_PRIVATE)) {
        return NULL;
    }
    lock_acquire(&window_lock);
    struct moat_heap *heap = private_heap(unit_records[first_unit_of(block)].pool);
    lock_release(&window_lock);
    return heap;
}

static struct moat_heap *take_record(void) {
    if (dead_count > DEAD_BEFORE_REUSE || (dead_count != 0 && next_number == NUMBER_COUNT)) {
        struct moat_heap *heap = (struct moat_heap *)dead.first;
        list_remove(&dead, &heap->link);
        dead_count--;
        size_t number = heap->number;
        bytes_fill(heap, 0, sizeof *heap);
        heap->number = number;
        return heap;
    }
    struct moat_heap *heap = next_number < NUMBER_COUNT ? metadata_allocate(sizeof *heap) : NULL;
    if (heap != NULL) {
        heap->number = next_number++;
    }
    return heap;
}

struct moat_heap *private_create(const char *name, const struct options *options) {
    lock_acquire(&heaps_lock);
    if (private_heaps == NULL) {
        struct moat_heap **table = metadata_map(NUMBER_COUNT * sizeof(struct moat_heap *));
        __atomic_store_n(&private_heaps, table, __ATOMIC_RELEASE);
    }
    struct moat_heap *heap = private_heaps != NULL ? take_record() : NULL;
    if (heap != NULL) {
        struct text copy = text_in(heap->name, sizeof heap->name);
        text_add(&copy, name);
        settings_apply(&heap->settings, options);
        cache_open(&heap->cache, heap->number);
        list_append(&live, &heap->link);
        __atomic_store_n(&private_heaps[heap->number], heap, __ATOMIC_RELEASE);
    }
    lock_release(&heaps_lock);
    return heap;
}

bool private_is_live(const struct moat_heap *heap) {
    return heap != NULL && private_heap(heap->number) == heap && PEEK(heap->users) != DESTROYED;
}

// The acquire pairs with the release in private_use, so a user's last stores come before the wipe.
static int seize(struct moat_heap *heap) {
    if (!private_is_live(heap)) {
        return EINVAL;
    }
    long nobody = 0;
    bool seized = __atomic_compare_exchange_n(&heap->users, &nobody, DESTROYED, false,
                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    return seized ? 0 : EBUSY;
}

int private_destroy(struct moat_heap *heap) {
    lock_acquire(&heaps_lock);
    int error = seize(heap);
    if (error == 0) {
        lock_acquire(&heap->cache_lock);
        cache_discard(&heap->cache);
        regions_destroy(heap);
        lock_release(&heap->cache_lock);
        list_remove(&live, &heap->link);
        list_append(&dead, &heap->link);
        dead_count++;
    }
    lock_release(&heaps_lock);
    return error;
}

static bool add_user(struct moat_heap *heap) {
    long users = private_is_live(heap) ? PEEK(heap->users) : DESTROYED;
    while (users != DESTROYED && !__atomic_compare_exchange_n(&heap->users, &users, users + 1, true,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return users != DESTROYED;
}

int private_use(struct moat_heap *heap) {
    if (heap != NULL && !add_user(heap)) {
        return EINVAL;
    }
    if (thread_heap != NULL) {
        __atomic_sub_fetch(&thread_heap->users, 1, __ATOMIC_RELEASE);
    }
    thread_heap = heap;
    return 0;
}

int private_protect(struct moat_heap *heap, moat_access access) {
    lock_acquire(&heaps_lock);
    bool good = private_is_live(heap) && (unsigned)access <= MOAT_NO_ACCESS;
    int error = good ? regions_protect(heap, access) : EINVAL;
    lock_release(&heaps_lock);
    return error;
}

int private_conceal(struct moat_heap *heap) {
    lock_acquire(&heaps_lock);
    int error = private_is_live(heap) ? regions_conceal(heap) : EINVAL;
    lock_release(&heaps_lock);
    return error;
}

void private_heaps_hold(void) {
    lock_acquire(&heaps_lock);
}

void private_heaps_let_go(void) {
    lock_release(&heaps_lock);
}

void private_heaps_lock(void) {
    lock_acquire(&heaps_lock);
    FOR_EACH_LIVE(heap) {
        lock_acquire(&heap->cache_lock);
    }
}

void private_heaps_unlock(void) {
    FOR_EACH_LIVE(heap) {
        lock_release(&heap->cache_lock);
    }
    lock_release(&heaps_lock);
}

void private_heaps_after_fork(void) {
    FOR_EACH_LIVE(heap) {
        heap->users = heap == thread_heap;
        heap->cache.placement = random_secret();
        if (heap->is_concealed && regions_conceal(heap) != 0) {
            print_message("a concealed heap could not be locked in memory again after fork");
        }
    }
}

bool private_heaps_trim(void) {
    bool purged = false;
    lock_acquire(&heaps_lock);
    FOR_EACH_LIVE(heap) {
        if (!is_protected(heap)) {
            purged |= cache_trim(&heap->cache);
            lock_acquire(&heap->cache_lock);
            purged |= trimming_visit(heap->number);
            lock_release(&heap->cache_lock);
            lock_acquire(&window_lock);
            samples_drain(heap->number);
            purged |= purge_all(heap->number);
            lock_release(&window_lock);
        }
    }
    lock_release(&heaps_lock);
    return purged;
}

size_t private_heaps_used_units(void) {
    size_t units = 0;
    lock_acquire(&heaps_lock);
    lock_acquire(&window_lock);
    FOR_EACH_LIVE(heap) {
        units += heap->mapped_units - heap->free_runs.units[RUN_DIRTY] -
                 heap->free_runs.units[RUN_CLEAN];
    }
    lock_release(&window_lock);
    lock_release(&heaps_lock);
    return units;
}

bool private_heaps_expose(bool exposed) {
    bool done = true;
    FOR_EACH_LIVE(heap) {
        if (heap->access == MOAT_NO_ACCESS) {
            done &= regions_set_access(heap, exposed ? MOAT_READ_ONLY : MOAT_NO_ACCESS);
        }
    }
    return done;
}
