#include "heap/arena.h"

#include "heap/metadata.h"
#include "heap/private.h"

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

    // Free pages inside slabs go back when there are this many spare bytes for each one that is
    // lent.
    SPARSE = 7,
    SPARSE_WHILE_SHRINKING = 2, // whole slabs are going back already
    FEW_LENT_BYTES = 2 * MIB,   // fewer count as this many, so that a small arena is left alone

    // New threads take the first arenas, so these keep their empty slabs between short threads.
    WARM_ARENAS = 4,
};

// Guards the three below. Taken before any arena's lock; those are taken in order of index.
static struct lock registry_lock;
static struct arena *arenas[ARENA_COUNT]; // never freed
static uint32_t thread_counts[ARENA_COUNT];
static uint64_t orphans; // a bit for each arena without a thread

static size_t next_arena(size_t index) {
    while (index < ARENA_COUNT && arenas[index] == NULL) {
        index++;
    }
    return index;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define FOR_EACH_ARENA(index) \
    for (size_t index = next_arena(0); index < ARENA_COUNT; index = next_arena(index + 1))
// NOLINTEND(bugprone-macro-parentheses)

static struct arena *arena_at(size_t index) {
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
        arenas[best] = metadata_allocate(sizeof(struct arena));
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

static void open_slab(struct arena *arena, struct slab *slab) {
    struct shelf *shelf = &arena->shelves[slab->class];
    list_append(&shelf->open, &slab->link);
    POKE(shelf->open_count, shelf->open_count + 1);
}

static void close_slab(struct arena *arena, struct slab *slab) {
    struct shelf *shelf = &arena->shelves[slab->class];
    list_remove(&shelf->open, &slab->link);
    POKE(shelf->open_count, shelf->open_count - 1);
}

static size_t lent_bytes_of(const struct slab *slab) {
    return (size_t)(slab->count - slab->available) * size_classes[slab->class].slot_size;
}

static void add_slab(struct arena *arena, struct slab *slab) {
    arena->lent_bytes += lent_bytes_of(slab);
    arena->lent_at_trim += 2 * (size_t)slab->units * UNIT;
    open_slab(arena, slab);
    POKE(arena->shelves[slab->class].units, arena->shelves[slab->class].units + slab->units);
    arena->units += slab->units;
}

static void remove_slab(struct arena *arena, struct slab *slab) {
    arena->lent_bytes -= lent_bytes_of(slab);
    close_slab(arena, slab);
    POKE(arena->shelves[slab->class].units, arena->shelves[slab->class].units - slab->units);
    arena->units -= slab->units;
}

static size_t take_from_open(struct arena *arena, size_t class, struct slot *slots, size_t wanted,
                             uint64_t *placement) {
    size_t taken = 0;
    while (taken < wanted && arena->shelves[class].open.first != NULL) {
        struct slab *slab = (struct slab *)arena->shelves[class].open.first;
        taken += slab_take(slab, slots + taken, wanted - taken, placement);
        if (slab->available == 0) {
            slab->has_filled = true;
            close_slab(arena, slab);
        }
    }
    arena->lent_bytes += taken * size_classes[class].slot_size;
    return taken;
}

static bool adopt_from(size_t index, size_t orphan, size_t class) {
    lock_acquire(&arenas[min_size(index, orphan)]->lock);
    lock_acquire(&arenas[max_size(index, orphan)]->lock);
    struct slab *slab = (struct slab *)arenas[orphan]->shelves[class].open.first;
    if (slab != NULL) {
        remove_slab(arenas[orphan], slab);
        slab_change_owner(slab, index);
        add_slab(arenas[index], slab);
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
        if (PEEK(arenas[orphan]->shelves[class].open_count) != 0 &&
            adopt_from(index, orphan, class)) {
            return true;
        }
    }
    return false;
}

static enum demand demand_for(const struct arena *arena, size_t class) {
    size_t class_units = arena->shelves[class].units;
    size_t slot_size = size_classes[class].slot_size;
    bool is_popular = class_units >= POPULAR_CLASS_UNITS;
    if (is_popular && arena->units >= BIG_ARENA_UNITS && slot_size <= LARGEST_DENSE_SLOT) {
        return DEMAND_DENSE;
    }
    if (class_units != 0 && arena->lent_bytes >= BUSY_ARENA_BYTES &&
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
            add_slab(arena, created);
        }
        size_t taken = take_from_open(arena, class, slots, wanted, placement);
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

static bool trim(struct arena *arena) {
    bool purged = false;
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        for (struct link *link = arena->shelves[class].open.first; link; link = link->next) {
            purged |= slab_trim((struct slab *)link);
        }
    }
    arena->lent_at_trim = arena->lent_bytes;
    return purged;
}

// A few blocks keep many slabs alive. Trimming again waits until half of those have gone too.
static bool is_sparse(const struct arena *arena, size_t spare_ratio) {
    size_t spare = arena->units * UNIT - arena->lent_bytes;
    return spare > spare_ratio * max_size(arena->lent_bytes, FEW_LENT_BYTES) &&
           arena->lent_bytes < arena->lent_at_trim / 2;
}

// Threads that pass on a few blocks of a class would make and destroy its slab again and again,
// under the window's lock. Such a slab stays until its arena is left, or memory is wanted back.
// A careful heap checks the poison as it destroys a slab, which should not be put off.
static bool is_worth_keeping(const struct arena *arena, const struct slab *slab) {
    return (!__libc_single_threaded || slab->owner == NOTED_ARENA) && !slab->has_filled &&
           slab->units == 1 && arena->shelves[slab->class].units == 1 &&
           slab->owner < ARENA_COUNT && PEEK(thread_counts[slab->owner]) != 0 &&
           setting(OPTION_TRIM) != TRIM_EAGER && !is_careful(&settings);
}

// Gives back the leading slots that belong to one arena, and returns how many.
static size_t give_to(size_t owner, const struct slot *slots, size_t count, struct list *emptied) {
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
        size_t before = slab->available;
        done += slab_give(slab, slots + done, count - done);
        if (slab->available == before) {
            continue;
        }
        arena->lent_bytes -= (slab->available - before) * size_classes[slab->class].slot_size;
        if (before == 0) {
            open_slab(arena, slab);
        }
        if (slab->available == slab->count && !is_worth_keeping(arena, slab)) {
            remove_slab(arena, slab);
            list_append(emptied, &slab->link);
        }
    }
    if (UNLIKELY(is_sparse(arena, SPARSE)) &&
        option_of(settings_of(owner), OPTION_TRIM) != TRIM_OFF) {
        trim(arena);
    }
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
    struct list emptied = {0};
    for (size_t done = 0; done < count;) {
        map_entry entry = entry_at(unit_of(slots[done].start));
        done +=
            is_slab(entry) ? give_to(entry_owner(entry), slots + done, count - done, &emptied) : 1;
    }
    return destroy_slabs(emptied);
}

// A kept slab was its class's only one, so it is the first on its list.
static void remove_kept_slabs(struct arena *arena, struct list *emptied) {
    lock_acquire(&arena->lock);
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        struct slab *slab = (struct slab *)arena->shelves[class].open.first;
        if (slab != NULL && slab->available == slab->count) {
            remove_slab(arena, slab);
            list_append(emptied, &slab->link);
        }
    }
    lock_release(&arena->lock);
}

void arena_leave(size_t index) {
    struct list emptied = {0};
    lock_acquire(&registry_lock);
    set_thread_count(index, thread_counts[index] - 1);
    if (thread_counts[index] == 0 && index >= WARM_ARENAS) {
        remove_kept_slabs(arenas[index], &emptied);
    }
    lock_release(&registry_lock);
    destroy_slabs(emptied);
}

bool arenas_destroy_kept_slabs(void) {
    struct list emptied = {0};
    lock_acquire(&registry_lock);
    FOR_EACH_ARENA(index) {
        remove_kept_slabs(arenas[index], &emptied);
    }
    lock_release(&registry_lock);
    return destroy_slabs(emptied);
}

bool arenas_trim(bool only_sparse) {
    bool purged = false;
    lock_acquire(&registry_lock);
    FOR_EACH_ARENA(index) {
        lock_acquire(&arenas[index]->lock);
        if (!only_sparse || is_sparse(arenas[index], SPARSE_WHILE_SHRINKING)) {
            purged |= trim(arenas[index]);
        }
        lock_release(&arenas[index]->lock);
    }
    lock_release(&registry_lock);
    return purged;
}

bool arena_trim(size_t index) {
    struct arena *arena = arena_at(index);
    lock_acquire(&arena->lock);
    bool purged = trim(arena);
    lock_release(&arena->lock);
    return purged;
}

bool arena_is_shared(size_t index) {
    return index < ARENA_COUNT && PEEK(thread_counts[index]) > 1;
}

bool arena_has_class(size_t index, size_t class) {
    return PEEK(arena_at(index)->shelves[class].units) != 0;
}

size_t arena_lent_bytes(size_t index) {
    struct arena *arena = arena_at(index);
    lock_acquire(&arena->lock);
    size_t bytes = arena->lent_bytes;
    lock_release(&arena->lock);
    return bytes;
}

size_t arenas_spare_bytes(void) {
    size_t bytes = 0;
    arenas_lock();
    FOR_EACH_ARENA(index) {
        bytes += arenas[index]->units * UNIT - arenas[index]->lent_bytes;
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
