#include "heap/arena.h"

#include "heap/metadata.h"
#include "heap/private.h"
#include "heap/trimming.h"

#include <sys/single_threaded.h>

enum {
    // A slab is dense, sure to have all its pages used, if its class is already much used, in
    // an arena that dwarfs one huge page, with slots so small that every page gets touched.
    POPULAR_CLASS_UNITS = 4,
    BIG_ARENA_UNITS = 4 * MIB / UNIT,
    LARGEST_DENSE_SLOT = 4608,
    // One is steady, likely to have them used, if its class has filled a slab in a busy arena.
    BUSY_ARENA_BYTES = MIB / 2,
    LARGEST_STEADY_SLOT = 8320,

    // New threads take the first arenas, so these keep their empty slabs between short threads.
    WARM_ARENAS = 4,
};

// Guards the three below. Taken before any arena's lock; those are taken in order of index.
static struct lock registry_lock;
static struct arena *arenas[ARENA_COUNT]; // never freed
static uint32_t thread_counts[ARENA_COUNT];
static uint64_t orphans; // a bit for each arena without a thread

size_t arena_next(size_t index) {
    // Pairs with the releases that publish an arena.
    while (index < ARENA_COUNT && __atomic_load_n(&arenas[index], __ATOMIC_ACQUIRE) == NULL) {
        index++;
    }
    return index;
}

struct arena *arena_at(size_t index) {
    struct moat_heap *heap = private_heap(index);
    return heap != NULL ? &heap->arena : arenas[index % ARENA_COUNT];
}

static void set_thread_count(size_t index, uint32_t count) {
    uint64_t bit = (uint64_t)1 << index;
    POKE(thread_counts[index], count);
    // Pairs with the acquire in adopt, which goes on to read arenas[index].
    __atomic_store_n(&orphans, count == 0 ? orphans | bit : orphans & ~bit, __ATOMIC_RELEASE);
}

size_t arena_join(void) {
    lock_acquire(&registry_lock);
    size_t best = 0;
    for (size_t index = 1; index < NOTED_ARENA && thread_counts[best] != 0; index++) {
        best = thread_counts[index] < thread_counts[best] ? index : best;
    }
    if (arenas[best] == NULL) {
        __atomic_store_n(&arenas[best], metadata_allocate(sizeof(struct arena)), __ATOMIC_RELEASE);
    }
    if (arenas[best] != NULL) {
        set_thread_count(best, thread_counts[best] + 1);
    } else {
        best = ARENA_COUNT;
    }
    lock_release(&registry_lock);
    return best;
}

bool arena_open_noted(void) {
    // Pairs with the release below.
    if (__atomic_load_n(&arenas[NOTED_ARENA], __ATOMIC_ACQUIRE) == NULL) {
        lock_acquire(&registry_lock);
        if (arenas[NOTED_ARENA] == NULL) {
            set_thread_count(NOTED_ARENA, 1); // so that its slabs are kept, and never adopted
            struct arena *arena = metadata_allocate(sizeof *arena);
            __atomic_store_n(&arenas[NOTED_ARENA], arena, __ATOMIC_RELEASE);
        }
        lock_release(&registry_lock);
    }
    return PEEK(arenas[NOTED_ARENA]) != NULL;
}

static bool adopt_from(size_t index, size_t orphan, size_t class) {
    lock_acquire(&arenas[min_size(index, orphan)]->lock);
    lock_acquire(&arenas[max_size(index, orphan)]->lock);
    struct slab *slab = shelves_next(&arenas[orphan]->shelves, class);
    if (slab != NULL) {
        shelves_remove(&arenas[orphan]->shelves, slab);
        slab_change_owner(slab, index);
        shelves_add(&arenas[index]->shelves, slab);
        trimming_note_change(orphan);
    }
    lock_release(&arenas[orphan]->lock);
    lock_release(&arenas[index]->lock);
    return slab != NULL;
}

// Moves an open slab here from an arena that has no thread, if there is one.
static bool adopt(size_t index, size_t class) {
    uint64_t candidates = __atomic_load_n(&orphans, __ATOMIC_ACQUIRE) & ~((uint64_t)1 << index);
    for (; candidates != 0; candidates &= candidates - 1) {
        size_t orphan = (size_t)__builtin_ctzll(candidates);
        if (PEEK(arenas[orphan]->shelves.of[class].open_count) != 0 &&
            adopt_from(index, orphan, class)) {
            return true;
        }
    }
    return false;
}

static enum demand demand_for(const struct arena *arena, size_t class) {
    size_t class_units = arena->shelves.of[class].units;
    size_t slot_size = size_classes[class].slot_size;
    bool is_popular = class_units >= POPULAR_CLASS_UNITS;
    if (is_popular && arena->shelves.units >= BIG_ARENA_UNITS && slot_size <= LARGEST_DENSE_SLOT) {
        return DEMAND_DENSE;
    }
    if (class_units != 0 && arena->shelves.lent_bytes >= BUSY_ARENA_BYTES &&
        slot_size <= LARGEST_STEADY_SLOT) {
        return DEMAND_STEADY;
    }
    return is_popular ? DEMAND_HIGH : DEMAND_LOW;
}

size_t arena_take(size_t index, size_t class, struct slot *slots, size_t wanted,
                  uint64_t *placement, size_t *growth) {
    struct arena *arena = arena_at(index);
    struct slab *created = NULL;
    for (;;) {
        lock_acquire(&arena->lock);
        if (created != NULL) {
            shelves_add(&arena->shelves, created);
        }
        size_t taken = shelves_take(&arena->shelves, class, slots, wanted, placement);
        arena->visits++;
        trimming_note_change(index);
        enum demand demand = demand_for(arena, class);
        lock_release(&arena->lock);
        if (taken != 0) {
            return taken;
        }
        if (index >= NOTED_ARENA || !adopt(index, class)) {
            created = slab_create(class, index, demand, placement);
            if (created == NULL) {
                return 0;
            }
            *growth += created->units;
        }
    }
}

// Threads that pass on a few blocks of a class would make and destroy its slab again and again,
// under the window's lock. Such a slab stays until its arena is left, or memory is wanted back.
// A careful heap checks the poison as it destroys a slab, which should not be put off.
static bool is_worth_keeping(const struct arena *arena, const struct slab *slab) {
    return (!__libc_single_threaded || slab->owner == NOTED_ARENA) && !slab->has_filled &&
           slab->units == 1 && arena->shelves.of[slab->class].units == 1 &&
           slab->owner < ARENA_COUNT && PEEK(thread_counts[slab->owner]) != 0 &&
           setting(OPTION_TRIM) != TRIM_EAGER && !is_careful(&settings);
}

// What a call of arenas_give leaves to do once it holds no lock.
struct aftermath {
    struct list emptied;
    bool has_news;
};

// Gives back the leading slots that belong to one arena, and returns how many.
static size_t give_to(size_t owner, const struct slot *slots, size_t count,
                      struct aftermath *aftermath) {
    struct arena *arena = arena_at(owner);
    size_t done = 0;
    lock_acquire(&arena->lock);
    while (done < count) {
        // Read under the lock, because adoption changes the owner.
        map_entry entry = entry_at(unit_of(slots[done].start));
        if (!is_slab(entry) || entry_owner(entry) != owner) {
            break;
        }
        struct slab *slab = entry_slab(entry);
        if (slab->available == slab->count) {
            done++; // as happens after two frees at one instant; the slab may be on no shelf
            continue;
        }
        done += shelves_give(&arena->shelves, slab, slots + done, count - done);
        if (slab->available == slab->count && !is_worth_keeping(arena, slab)) {
            shelves_remove(&arena->shelves, slab);
            list_append(&aftermath->emptied, &slab->link);
        }
    }
    arena->visits++;
    aftermath->has_news |= trimming_note_change(owner);
    lock_release(&arena->lock);
    return done;
}

static bool destroy_slabs(struct list emptied) {
    bool purged = false;
    for (struct link *link = emptied.first; link != NULL;) {
        struct slab *slab = (struct slab *)link;
        link = link->next;
        purged |= slab_destroy(slab);
    }
    return purged;
}

bool arenas_give(const struct slot *slots, size_t count) {
    struct aftermath aftermath = {0};
    for (size_t done = 0; done < count;) {
        map_entry entry = entry_at(unit_of(slots[done].start));
        done += is_slab(entry) ? give_to(entry_owner(entry), slots + done, count - done, &aftermath)
                               : 1;
    }
    bool purged = destroy_slabs(aftermath.emptied);
    return (aftermath.has_news && trimming_shed_excess(false)) || purged;
}

// Locks the arena of a slot that is held or live, and gives its slab. NULL if there is none.
static struct arena *lock_arena_of(const void *start, const struct slab **slab) {
    for (;;) {
        map_entry entry = entry_at(unit_of(start));
        size_t owner = is_slab(entry) ? entry_owner(entry) : 0;
        struct arena *arena = is_slab(entry) ? arena_at(owner) : NULL;
        if (arena == NULL) {
            return NULL;
        }
        lock_acquire(&arena->lock);
        if (entry_at(unit_of(start)) == entry && entry_owner(entry) == owner) {
            *slab = entry_slab(entry);
            return arena;
        }
        lock_release(&arena->lock); // it has just been adopted
    }
}

bool arenas_lend_only(struct slot slot) {
    const struct slab *slab = NULL;
    struct arena *arena = lock_arena_of(slot.start, &slab);
    if (arena == NULL) {
        return false;
    }
    bool is_only = slab->available + 1 == slab->count;
    lock_release(&arena->lock);
    return is_only;
}

bool arenas_would_drain(const void *block, size_t class) {
    const struct slab *slab = NULL;
    struct arena *arena = lock_arena_of(block, &slab);
    if (arena == NULL) {
        return false;
    }
    bool drains = (slab->fullness == HALF_FULL || slab->fullness == NEARLY_EMPTY) &&
                  slab != shelves_next(&arena->shelves, class);
    lock_release(&arena->lock);
    return drains;
}

// A kept slab was its class's only one, so it is the first on its list.
static void remove_kept_slabs(size_t index, struct list *emptied) {
    struct arena *arena = arenas[index];
    lock_acquire(&arena->lock);
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        struct slab *slab = (struct slab *)arena->shelves.of[class].open[NEARLY_EMPTY].first;
        if (slab != NULL && slab->available == slab->count) {
            shelves_remove(&arena->shelves, slab);
            list_append(emptied, &slab->link);
        }
    }
    trimming_note_change(index);
    lock_release(&arena->lock);
}

void arena_leave(size_t index) {
    struct list emptied = {0};
    lock_acquire(&registry_lock);
    set_thread_count(index, thread_counts[index] - 1);
    if (thread_counts[index] == 0 && index >= WARM_ARENAS) {
        remove_kept_slabs(index, &emptied);
    }
    lock_release(&registry_lock);
    destroy_slabs(emptied);
}

bool arena_destroy_kept_slabs(size_t index) {
    struct list emptied = {0};
    remove_kept_slabs(index, &emptied);
    return destroy_slabs(emptied);
}

bool arenas_destroy_kept_slabs(void) {
    bool purged = false;
    FOR_EACH_ARENA(index) {
        purged |= arena_destroy_kept_slabs(index);
    }
    return purged;
}

bool arena_is_shared(size_t index) {
    return index < ARENA_COUNT && PEEK(thread_counts[index]) > 1;
}

bool arena_has_class(size_t index, size_t class) {
    return PEEK(arena_at(index)->shelves.of[class].units) != 0;
}

size_t arena_lent_bytes(size_t index) {
    struct arena *arena = arena_at(index);
    lock_acquire(&arena->lock);
    size_t bytes = arena->shelves.lent_bytes;
    lock_release(&arena->lock);
    return bytes;
}

size_t arenas_spare_bytes(void) {
    size_t bytes = 0;
    arenas_lock();
    FOR_EACH_ARENA(index) {
        bytes += shelves_spare_bytes(&arenas[index]->shelves);
    }
    arenas_unlock();
    return bytes;
}

void arenas_lock(void) {
    lock_acquire(&registry_lock);
    FOR_EACH_ARENA(index) {
        lock_acquire(&arenas[index]->lock);
    }
}

void arenas_unlock(void) {
    FOR_EACH_ARENA(index) {
        lock_release(&arenas[index]->lock);
    }
    lock_release(&registry_lock);
}

void arenas_forget_threads(size_t survivor) {
    FOR_EACH_ARENA(index) {
        set_thread_count(index, index == survivor || index == NOTED_ARENA);
    }
}
