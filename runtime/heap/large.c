#include "heap/large.h"

#include "heap/alone.h"
#include "heap/bounds.h"
#include "heap/fast.h"
#include "heap/guard.h"
#include "heap/huge.h"
#include "heap/poison_check.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/quarantine.h"
#include "heap/remains.h"
#include "heap/reserve.h"
#include "heap/span.h"
#include "heap/stash.h"
#include "heap/window.h"
#include "os/pages.h"

#include <sys/mman.h>

_Static_assert((int)LANE_COUNT == (int)ARENA_COUNT, "each arena has a lane");

static size_t alone_length(size_t size) {
    return units_for(size + CANARY_BYTES);
}

// With room for a guard, which the run may have already whatever the options are now.
static size_t pooled_length(size_t size) {
    return units_for(size + CANARY_BYTES + page_size);
}

// A quarter more than it needs, so that a block that keeps growing is copied only now and then.
static size_t roomy_length(size_t size) {
    return pooled_length(size + size / 4);
}

enum pool pool_of_lane(size_t lane) {
    return lane < FIRST_PRIVATE ? POOL_PLAIN : (enum pool)lane;
}

unsigned large_marks(enum pool pool, enum family family) {
    return PEEK(settings_of(pool)->canary_mark) | family | (pool < POOL_COUNT ? 0 : MARK_PRIVATE);
}

static struct block describe(struct run run, size_t size, enum family family) {
    return large_block(run.first, entry_make(TAG_LARGE, large_marks(run.pool, family), size));
}

// `known` of the block's `length` units already have the right entries, if the first is rewritten.
static void publish(struct block block, size_t known, size_t length) {
    size_t first = first_unit_of(block);
    if (known < length) {
        address_map_set(first + known, length - known, entry_make(TAG_LARGE_REST, 0, known), 1);
    }
    address_map_set(first, 1, block.entry, 0);
}

static struct run take(struct request request, enum pool pool) {
    size_t alignment = units_for(request.alignment);
    if (pool == POOL_PLAIN &&
        (alignment > HUGE_PAGE_UNITS || alone_suits(request.size, request.growing))) {
        return alone_take(alone_length(request.size), alignment, request.growing);
    }
    size_t length = request.growing ? roomy_length(request.size) : pooled_length(request.size);
    struct run run = span_take(pool, length, alignment, false);
    if (run.first != 0 && !request.zeroed) {
        huge_inside_advise(run, request.size);
    }
    return run;
}

static size_t length_of(struct run run, size_t size) {
    return run.pool == POOL_ALONE ? alone_length(size) : run.length;
}

static void prefault(const struct settings *own, const char *from, const char *to) {
    if (option_of(own, OPTION_PREFAULT) && from < to) {
        uintptr_t page = round_down((uintptr_t)from, page_size);
        pages_populate((void *)page, round_up((uintptr_t)to, page_size) - page);
    }
}

void large_commission(struct block block, struct run run, bool zeroed, size_t lane) {
    prefault(settings_of(run.pool), block.start, block.start + block.size);
    if (zeroed && run.state == RUN_DIRTY) {
        bytes_fill(block.start, 0, block.size);
    }
    if (block.marks & MARK_CANARY) {
        canary_write(block_canary(block));
    }
    struct lock *lock = is_sampled(block) ? &window_lock : stash_or_window_lock(lane);
    lock_acquire(lock);
    publish(block, 1, length_of(run, block.size));
    if (!is_sampled(block)) {
        bounds_set_large(block.start, 0, block.size);
    }
    lock_release(lock);
}

char *large_allocate(struct request request, size_t lane, bool replacing) {
    if (request.size >= address_space_size || request.alignment >= address_space_size) {
        return NULL;
    }
    bool is_plain = request.alignment <= UNIT && !request.growing;
    struct run run = is_plain ? stash_take(lane, pooled_length(request.size)) : (struct run){0};
    if (run.first == 0) {
        lock_acquire(&window_lock);
        if (is_plain && replacing) {
            stash_note_miss(lane, pooled_length(request.size));
        }
        run = take(request, pool_of_lane(lane));
        purge_excess(lane);
        lock_release(&window_lock);
    }
    if (run.first == 0) {
        return NULL;
    }
    struct block block = describe(run, request.size, request.family);
    large_commission(block, run, request.zeroed, lane);
    return block.start;
}

// Two threads may hold different locks, so this decides which of them goes on with a block.
static bool seize(struct block block, map_entry next) {
    return !(block.marks & MARK_RESIZING) &&
           address_map_exchange(unit_of(block.start), block.entry, next);
}

bool large_claim(struct block block, size_t lane) {
    size_t first = unit_of(block.start);
    struct lock *lock = stash_or_window_lock(lane);
    lock_acquire(lock);
    bool won = seize(block, TAG_FREED);
    if (won) {
        remains_publish(first, length_of(run_at(first), block.size), block.size, 0);
    }
    lock_release(lock);
    return won;
}

bool large_canary_is_readable(struct block block) {
    return page_is_readable(block.start + block.size) &&
           page_is_readable(block.start + block.capacity - 1);
}

bool large_is_intact(struct block block) {
    return (block.size >= ALONE_SIZE && !large_canary_is_readable(block)) || block_is_intact(block);
}

// A huge block is not touched. If its heap keeps it, it is opened and dropped instead of unmapped.
static bool drop_huge(struct block block, size_t lane) {
    size_t bytes = round_up(block.capacity, page_size);
    return lane < FIRST_PRIVATE || (pages_protect(block.start, bytes, PROT_READ | PROT_WRITE) &&
                                    pages_purge(block.start, bytes));
}

// Returns the code for checking it, or 0.
static unsigned wipe_large(struct block block, size_t lane) {
    const struct settings *own = settings_of(lane);
    if (block.size >= ALONE_SIZE && drop_huge(block, lane)) {
        return 0;
    }
    struct wiping wiping = wipe_as_set(own, block);
    return is_careful(own) ? wiping_code(wiping, block.capacity) : 0;
}

void large_release(struct block block, size_t lane) {
    unsigned code = wipe_large(block, lane);
    size_t first = code == 0 ? stash_put(lane, unit_of(block.start)) : unit_of(block.start);
    if (first == 0) {
        return;
    }
    lock_acquire(&window_lock);
    struct run run = run_at(first); // the block's own, unless that has pushed another out
    if (run.pool == POOL_ALONE) {
        alone_give(run, alone_length(block.size), lane);
    } else {
        if (code != 0) {
            remains_publish(run.first, run.length, block.size, code);
        }
        huge_inside_withdraw(run);
        reserve_note_freed(run);
        run.state = RUN_DIRTY;
        quarantine_add(lane, run);
    }
    purge_excess(lane);
    lock_release(&window_lock);
}

void large_abandon(size_t lane) {
    if (stash_or_window_lock(lane) != &window_lock) {
        lock_acquire(&window_lock);
        stash_empty(lane);
        purge_excess(lane);
        lock_release(&window_lock);
    }
}

void large_retire(struct block block, size_t lane) {
    wipe_large(block, lane);
    lock_acquire(&window_lock);
    struct run run = run_at(unit_of(block.start));
    if (run.pool == POOL_ALONE) {
        alone_retire(run, alone_length(block.size));
    } else {
        huge_inside_withdraw(run);
        reserve_note_freed(run);
        pages_purge(block.start + page_size, run.length * UNIT - page_size);
    }
    lock_release(&window_lock);
}

static struct run resize_pooled(struct run run, struct block block, size_t size) {
    const struct settings *own = settings_of(run.pool);
    if (size < block.size && PEEK(own->wipe_bytes) >= block.size) { // free will not know of it
        bytes_fill(block.start + size, PEEK(own->wipe_byte), block.size - size);
    }
    size_t length = pooled_length(size);
    if (size >= ALONE_SIZE && run.pool < POOL_COUNT) {
        return (struct run){0};
    }
    if (length > run.length || roomy_length(size) < run.length) {
        huge_inside_withdraw(run);
        run = span_resize(run, length);
    }
    return run.length >= length ? run : (struct run){0};
}

// The canary moves under the lock, so moat_verify never sees it half way.
static struct block resize(struct block block, size_t size, size_t lane) {
    struct run old = run_at(unit_of(block.start));
    size_t old_length = length_of(old, block.size);
    if ((old.pool == POOL_ALONE && size < block.size && !alone_may_shrink_to(size)) ||
        !seize(block, block.entry | entry_make(0, MARK_RESIZING, 0))) {
        return (struct block){0};
    }
    if (block.marks & MARK_CANARY) {
        canary_erase(block_canary(block));
    }
    struct run run = old;
    if (old.pool != POOL_ALONE) {
        run = resize_pooled(old, block, size);
    } else if (alone_length(size) != old_length) {
        run = alone_resize(old, old_length, alone_length(size), lane);
    }
    struct block result = run.first != 0 ? describe(run, size, FAMILY_MALLOC) : block;
    if (result.marks & MARK_CANARY) {
        canary_rewrite(block_canary(result));
    }
    if (run.first != 0 && run.first != old.first) {
        unit_records[run.first].note = unit_records[old.first].note;
        unit_records[old.first].note = (struct note){0};
    }
    publish(result, run.first == old.first ? old_length : 1,
            run.first != 0 ? length_of(run, size) : old_length);
    bounds_set_large(result.start, run.first == old.first ? block.size : 0, result.size);
    return run.first != 0 ? result : (struct block){0};
}

char *large_resize(struct block block, size_t size, size_t lane) {
    if (size >= address_space_size) {
        return NULL;
    }
    lock_acquire(&window_lock);
    size_t first = unit_of(block.start);
    size_t used_end = size; // what a mapping of its own gains is fresh from the kernel
    char *start = NULL;
    if (entry_at(first) == block.entry) {
        used_end = run_at(first).pool == POOL_ALONE ? alone_length(block.size) * UNIT : size;
        start = resize(block, size, lane).start;
    }
    purge_excess(lane);
    lock_release(&window_lock);
    if (start != NULL && size > block.size) {
        prefault(settings_of(lane), start + block.size, start + size);
        if (option_of(settings_of(lane), OPTION_ZERO) & ZERO_ALLOC) {
            bytes_fill(start + block.size, 0, min_size(size, used_end) - block.size);
        }
    }
    return start;
}
