#include "heap/trimming.h"

#include "heap/large.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/reserve.h"
#include "heap/stash.h"
#include "heap/window.h"

enum {
    // An arena tells the reserve of changes this large, so that it seldom needs the window's lock.
    NEWS_BYTES = 256 * KIB,
    // What a private heap keeps in due slabs, besides an eighth of what it has lent.
    PRIVATE_DUE_BYTES = 8 * MIB,
    MOST_SHED_BYTES = 32 * MIB, // of due slabs, in one call of free
    SLABS_IN_A_STEP = 32,       // are trimmed without releasing the lock
};

// A bit for each arena that is idle and not yet trimmed. A hint: a lost update costs a round.
static uint64_t idlers;

static struct slab_news news_of(const struct arena *arena) {
    return (struct slab_news){shelves_spare_bytes(&arena->shelves) - arena->told_spare_bytes,
                              arena->shelves.due_bytes - arena->told_due_bytes,
                              round_down(arena->shelves.purged_bytes, UNIT),
                              round_down(arena->shelves.retaken_bytes, UNIT)};
}

static void tell_reserve(struct arena *arena) {
    struct slab_news news = news_of(arena);
    arena->told_spare_bytes += news.spare;
    arena->told_due_bytes += news.due;
    arena->shelves.purged_bytes -= news.purged;
    arena->shelves.retaken_bytes -= news.retaken;
    lock_acquire(&window_lock);
    reserve_note_slabs(news);
    lock_release(&window_lock);
}

// Trims a few due slabs. Needs the arena's lock.
static bool take_step(size_t index) {
    struct shelves *shelves = &arena_at(index)->shelves;
    size_t before = shelves->purged_bytes;
    for (size_t count = 0; count < SLABS_IN_A_STEP && shelves->due.first != NULL; count++) {
        shelves_trim_next(shelves);
    }
    bool purged = shelves->purged_bytes != before;
    if (index < ARENA_COUNT) {
        tell_reserve(arena_at(index));
    }
    return purged;
}

static void shed_private_excess(size_t index) {
    const struct shelves *shelves = &arena_at(index)->shelves;
    size_t trim = option_of(settings_of(index), OPTION_TRIM);
    size_t reserve = trim == TRIM_EAGER ? 0 : PRIVATE_DUE_BYTES + shelves->lent_bytes / 8;
    while (trim != TRIM_OFF && shelves->due_bytes > reserve) {
        take_step(index);
    }
}

static bool is_large(size_t change) {
    return change + NEWS_BYTES >= 2 * (size_t)NEWS_BYTES; // a fall has wrapped round
}

bool trimming_note_change(size_t index) {
    if (index >= FIRST_PRIVATE) {
        shed_private_excess(index);
        return false;
    }
    struct arena *arena = arena_at(index);
    struct slab_news news = news_of(arena);
    bool is_news = is_large(news.spare) || is_large(news.due);
    if (is_news) {
        tell_reserve(arena);
    }
    return is_news;
}

// Stops when `wanted` bytes of slabs are no longer due, or none is.
static bool trim_due(size_t index, size_t wanted) {
    struct arena *arena = arena_at(index);
    bool purged = false;
    while (wanted != 0) {
        lock_acquire(&arena->lock);
        size_t before = arena->shelves.due_bytes;
        purged |= take_step(index);
        bool has_more = arena->shelves.due.first != NULL;
        wanted = has_more ? excess_over(wanted, before - arena->shelves.due_bytes) : 0;
        lock_release(&arena->lock);
    }
    return purged;
}

bool trimming_shed_excess(bool growing) {
    lock_acquire(&window_lock);
    struct due due = reserve_due(growing);
    bool purged = purge_excess(POOL_PLAIN); // the reserve follows what is in use
    lock_release(&window_lock);
    size_t excess = min_size(due.excess, MOST_SHED_BYTES);
    if (excess == 0) {
        return purged;
    }
    FOR_EACH_ARENA(index) {
        size_t share = PEEK(arena_at(index)->shelves.due_bytes) / KIB * excess / (due.all / KIB);
        purged |= trim_due(index, share);
    }
    return purged;
}

void trimming_note_growth(void) {
    static size_t known_peak;
    size_t peak = reserve_peak_units();
    if (peak != PEEK(known_peak)) {
        POKE(known_peak, peak);
        trimming_shed_excess(true);
    }
}

static bool visit(size_t index, enum call_up whom) {
    struct arena *arena = arena_at(index);
    lock_acquire(&arena->lock);
    shelves_call_up(&arena->shelves, whom);
    size_t wanted = arena->shelves.due_bytes;
    lock_release(&arena->lock);
    return trim_due(index, wanted);
}

bool trimming_visit_all(enum call_up whom) {
    bool purged = false;
    FOR_EACH_ARENA(index) {
        purged |= visit(index, whom);
    }
    return purged;
}

bool trimming_visit(size_t index) {
    return visit(index, CALL_UP_THOROUGHLY);
}

void trimming_take_stock(void) {
    uint64_t found = 0;
    FOR_EACH_ARENA(index) {
        struct arena *arena = arena_at(index);
        lock_acquire(&arena->lock);
        bool is_untidy = arena->visits != arena->tidied_visits ||
                         arena->shelves.due.first != NULL || stash_holds_any(index);
        found |= (uint64_t)(arena->visits == arena->seen_visits && is_untidy) << index;
        arena->seen_visits = arena->visits;
        lock_release(&arena->lock);
    }
    POKE(idlers, found);
}

// True when there is no more to do.
static bool tidy(size_t index) {
    struct arena *arena = arena_at(index);
    arena_destroy_kept_slabs(index);
    lock_acquire(&arena->lock);
    if (arena->tidied_visits != arena->seen_visits && !setting(OPTION_PREFAULT)) {
        shelves_call_up(&arena->shelves, CALL_UP_ALL);
    }
    arena->tidied_visits = arena->seen_visits;
    take_step(index);
    bool is_done = arena->shelves.due.first == NULL;
    lock_release(&arena->lock);
    return is_done;
}

bool trimming_next_idle(void) {
    uint64_t left = PEEK(idlers);
    if (left != 0 && tidy((size_t)__builtin_ctzll(left))) {
        large_abandon((size_t)__builtin_ctzll(left));
        POKE(idlers, left & (left - 1));
    }
    return left != 0;
}
