#include "heap/large.h"

#include "heap/alone.h"
#include "heap/fast.h"
#include "heap/guard.h"
#include "heap/purge.h"
#include "heap/quarantine.h"
#include "heap/reserve.h"
#include "heap/span.h"
#include "heap/window.h"
#include "os/pages.h"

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

static struct block describe(size_t first, size_t size, enum family family) {
    return large_block(first, entry_make(TAG_LARGE, PEEK(settings.canary_mark) | family, size));
}

// `known` of the block's `length` units already have the right entries, if the first is rewritten.
static void publish(struct block block, size_t known, size_t length) {
    size_t first = unit_of(block.start);
    if (known < length) {
        address_map_set(first + known, length - known, entry_make(TAG_LARGE_REST, 0, known), 1);
    }
    address_map_set(first, 1, block.entry, 0);
}

static struct run take(struct request request) {
    size_t alignment = units_for(request.alignment);
    if (alignment > HUGE_PAGE_UNITS || alone_suits(request.size, request.growing)) {
        return alone_take(alone_length(request.size), alignment, request.growing);
    }
    size_t length = request.growing ? roomy_length(request.size) : pooled_length(request.size);
    return span_take(POOL_PLAIN, length, alignment, false);
}

static size_t length_of(struct run run, size_t size) {
    return run.pool == POOL_ALONE ? alone_length(size) : run.length;
}

static void prefault(char *start, size_t from, size_t to) {
    if (setting(OPTION_PREFAULT) && from < to) {
        from = round_down(from, page_size);
        pages_populate(start + from, round_up(to, page_size) - from);
    }
}

char *large_allocate(struct request request) {
    if (request.size >= address_space_size || request.alignment >= address_space_size) {
        return NULL;
    }
    lock_acquire(&window_lock);
    struct run run = take(request);
    purge_excess();
    lock_release(&window_lock);
    if (run.first == 0) {
        return NULL;
    }
    struct block block = describe(run.first, request.size, request.family);
    prefault(block.start, 0, block.size);
    if (request.zeroed && run.state == RUN_DIRTY) {
        bytes_fill(block.start, 0, block.size);
    }
    if (block.marks & MARK_CANARY) {
        canary_write(block_canary(block));
    }
    lock_acquire(&window_lock);
    publish(block, 1, length_of(run, block.size));
    lock_release(&window_lock);
    return block.start;
}

bool large_claim(struct block block) {
    size_t first = unit_of(block.start);
    lock_acquire(&window_lock);
    bool unchanged = entry_at(first) == block.entry;
    if (unchanged) {
        address_map_set(first, length_of(run_at(first), block.size), TAG_FREED, 0);
    }
    lock_release(&window_lock);
    return unchanged;
}

bool large_canary_is_readable(struct block block) {
    return page_is_readable(block.start + block.size) &&
           page_is_readable(block.start + block.capacity - 1);
}

bool large_is_intact(struct block block) {
    return (block.size >= ALONE_SIZE && !large_canary_is_readable(block)) || block_is_intact(block);
}

void large_release(struct block block, size_t lane) {
    if (block.size < ALONE_SIZE) {
        wipe_as_set(block);
    }
    lock_acquire(&window_lock);
    struct run run = run_at(unit_of(block.start));
    if (run.pool == POOL_ALONE) {
        alone_give(run, alone_length(block.size), lane);
    } else {
        reserve_note_freed(run);
        run.state = RUN_DIRTY;
        quarantine_add(lane, run);
    }
    purge_excess();
    lock_release(&window_lock);
}

static struct run resize_pooled(struct run run, struct block block, size_t size) {
    if (size < block.size && PEEK(settings.wipe_bytes) >= block.size) { // free will not know of it
        bytes_fill(block.start + size, PEEK(settings.wipe_byte), block.size - size);
    }
    size_t length = pooled_length(size);
    if (size >= ALONE_SIZE) {
        return (struct run){0};
    }
    if (length > run.length || roomy_length(size) < run.length) {
        run = span_resize(run, length);
    }
    return run.length >= length ? run : (struct run){0};
}

// The canary moves under the lock, so moat_verify never sees it half way.
static struct block resize(struct block block, size_t size, size_t lane) {
    struct run old = run_at(unit_of(block.start));
    size_t old_length = length_of(old, block.size);
    if (old.pool == POOL_ALONE && size < block.size && !alone_may_shrink_to(size)) {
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
    struct block result = run.first != 0 ? describe(run.first, size, FAMILY_MALLOC) : block;
    if (result.marks & MARK_CANARY) {
        canary_rewrite(block_canary(result));
    }
    publish(result, run.first == old.first ? old_length : 1,
            run.first != 0 ? length_of(run, size) : old_length);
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
    purge_excess();
    lock_release(&window_lock);
    if (start != NULL && size > block.size) {
        prefault(start, block.size, size);
        if (setting(OPTION_ZERO) & ZERO_ALLOC) {
            bytes_fill(start + block.size, 0, min_size(size, used_end) - block.size);
        }
    }
    return start;
}
