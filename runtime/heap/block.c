#include "heap/block.h"

#include "heap/explain.h"
#include "heap/fast.h"
#include "heap/purge.h"
#include "heap/window.h"
#include "os/pages.h"

// Other threads' frees can push a large block out of its lane early.
static THREAD_LOCAL void *last_large_freed;

static void *allocate_large(struct cache *cache, struct request request) {
    char *start = large_allocate(request);
    if (UNLIKELY(start != NULL && start == last_large_freed) && PEEK(settings.quarantine)) {
        struct block too_soon = block_at(start);
        char *other = large_allocate(request);
        if (other != NULL && large_claim(too_soon)) {
            large_release(too_soon, cache_arena(cache));
        }
        start = other != NULL ? other : start;
    }
    last_large_freed = NULL;
    cache_note_growth(cache, start != NULL ? units_for(request.size) : 0);
    return start;
}

static void *allocate(struct cache *cache, struct request request) {
    size_t class = class_of_aligned(request.size, request.alignment);
    if (class == 0) {
        return allocate_large(cache, request);
    }
    struct slot slot = cache_pop(cache, class);
    if (slot.start == NULL) {
        return NULL;
    }
    if (request.zeroed && PEEK(*slot.state) != STATE_HELD_ZEROED) {
        bytes_fill(slot.start, 0, request.size);
    }
    return make_live(slot, request.size, size_classes[class].slot_size, request.family);
}

// Returns false if nothing could help a request of this size.
static bool make_room(struct cache *cache, size_t size) {
    if (size >= address_space_size / 4) {
        return false;
    }
    cache_trim(cache);
    lock_acquire(&window_lock);
    purge_address_space();
    lock_release(&window_lock);
    return true;
}

void *block_allocate(struct cache *cache, struct request request) {
    request.zeroed |= (setting(OPTION_ZERO) & ZERO_ALLOC) != 0;
    void *start = allocate(cache, request);
    if (UNLIKELY(start == NULL) && make_room(cache, request.size)) {
        request.growing = false;
        start = allocate(cache, request);
    }
    return start;
}

FAST_PATH void report(enum mistake mistake, struct block block, const void *pointer,
                      struct call call) {
    violation_report(&(struct violation){
        .mistake = mistake,
        .call = call,
        .pointer = pointer,
        .severity = mistake == BROKEN_CANARY ? SEVERITY_GRAVE : SEVERITY_BLOCKED,
        .block = {block.start, block.size, .on_error = setting(OPTION_ON_ERROR)},
    });
}

FAST_PATH void report_bad_pointer(struct block block, const void *pointer, struct call call) {
    enum mistake mistake = FREED_UNUSED;
    if (block.status == BLOCK_FOREIGN) {
        mistake = FREED_FOREIGN;
    } else if (block.status == BLOCK_LIVE) {
        mistake = FREED_INTERIOR;
    } else if (block.status == BLOCK_FREED && block.start == pointer) {
        mistake = FREED_TWICE;
    }
    report(mistake, block, pointer, call);
}

FAST_PATH void check_claim(struct block block, struct claim claim, struct call call) {
    static const char *const makers[] = {"", "malloc", "operator new", "operator new[]"};
    enum family family = block.marks & MARK_FAMILY;
    struct violation violation = {
        .call = call,
        .pointer = block.start,
        .block = {block.start, block.size, .on_error = setting(OPTION_ON_ERROR)},
        .claimed_size = claim.size,
        .made_by = makers[family]};
    if (family != claim.family && family != FAMILY_ANY && claim.family != FAMILY_ANY) {
        violation.mistake = WRONG_FAMILY;
        violation_report(&violation);
    } else if (claim.size != SIZE_UNKNOWN && claim.size != block.size) {
        violation.mistake = WRONG_SIZE;
        violation_report(&violation);
    }
}

// Changes a live slot's state. False if careful, and another thread has freed it since the lookup.
// The releases pair with the acquire in verify.c.
FAST_PATH bool change_state(struct block block, slot_state state) {
    if (!is_careful()) {
        __atomic_store_n(block.state, state, __ATOMIC_RELEASE);
        return true;
    }
    slot_state found = PEEK(*block.state);
    while (state_is_live(found) &&
           !__atomic_compare_exchange_n(block.state, &found, state, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return state_is_live(found);
}

// Makes a block read as freed, so that this thread alone goes on with it.
FAST_PATH bool seize(struct block block, struct call call) {
    bool won = block.state != NULL ? change_state(block, STATE_HELD) : large_claim(block);
    if (!won) {
        report(FREED_TWICE, block, block.start, call);
    }
    return won;
}

static SLOW_PATH void free_in_full(struct cache *cache, void *pointer, struct claim claim,
                                   struct call call) {
    struct block block = block_at(pointer);
    if (UNLIKELY(!is_start_of_live(block, pointer))) {
        report_bad_pointer(block, pointer, call);
        return;
    }
    if (!seize(block, call)) {
        return;
    }
    if (is_careful()) {
        check_claim(block, claim, call);
    }
    if (UNLIKELY(!(block.state != NULL ? block_is_intact(block) : large_is_intact(block)))) {
        report(BROKEN_CANARY, block, pointer, call); // if this returns, the block is never reused
    } else if (block.state != NULL) {
        wipe_as_set(block);
        cache_push(cache, (struct slot){block.start, block.state}, block.entry);
    } else {
        large_release(block, cache_arena(cache));
        last_large_freed = pointer;
    }
}

void block_free(struct cache *cache, void *pointer, struct claim claim, struct call call) {
    if (PEEK(settings.free_style) != FREE_CUSTOM || !try_free(cache, pointer, FREE_CUSTOM)) {
        free_in_full(cache, pointer, claim, call);
    }
}

static bool fits_its_slot(struct block block, size_t size, size_t most_waste) {
    return size < block.capacity && block.capacity - size <= min_size(most_waste, MOST_SLACK);
}

static bool resize_in_slot(struct block block, size_t size) {
    // Marked as having no canary while the canary moves, so that moat_verify leaves it alone.
    if (!change_state(block, state_for(size, block.capacity, FAMILY_MALLOC))) {
        return false;
    }
    order_stores();
    if (block.marks & MARK_CANARY) {
        canary_erase(block_canary(block));
    }
    if (UNLIKELY(setting(OPTION_ZERO) & (size > block.size ? ZERO_ALLOC : ZERO_FREE))) {
        size_t from = min_size(size, block.size);
        bytes_fill(block.start + from, 0, max_size(size, block.size) - from);
    }
    if (PEEK(settings.canary_mark)) {
        canary_rewrite(canary_of(block.start, size, block.capacity));
        change_state(block, state_for(size, block.capacity, FAMILY_MALLOC | MARK_CANARY));
    }
    return true;
}

static void *copy_to_new(struct cache *cache, struct block block, size_t size) {
    void *moved = try_allocate(cache, size, FAMILY_MALLOC);
    if (moved == NULL) {
        moved = block_allocate(cache, (struct request){.size = size,
                                                       .alignment = MIN_ALIGNMENT,
                                                       .family = FAMILY_MALLOC,
                                                       .growing = size > block.size});
    }
    return moved != NULL ? bytes_copy(moved, block.start, min_size(size, block.size)) : NULL;
}

// The program goes on with a copy. The damaged block is never reused.
static SLOW_PATH void *replace_damaged(struct cache *cache, struct block block, size_t size,
                                       struct call call) {
    report(BROKEN_CANARY, block, block.start, call);
    void *moved = copy_to_new(cache, block, size);
    if (moved != NULL) {
        seize(block, call);
    }
    return moved;
}

void *block_reallocate(struct cache *cache, void *pointer, size_t size, struct call call) {
    struct block block = block_at(pointer);
    if (UNLIKELY(!is_start_of_live(block, pointer))) {
        report_bad_pointer(block, pointer, call);
        return NULL;
    }
    if (UNLIKELY(is_careful())) {
        check_claim(block, (struct claim){FAMILY_MALLOC, SIZE_UNKNOWN}, call);
    }
    if (UNLIKELY(!block_is_intact(block))) {
        return replace_damaged(cache, block, size, call);
    }
    bool large = block.state == NULL;
    // A block stays in its slot unless that would waste half of it.
    if (!large && fits_its_slot(block, size, block.capacity / 2 + MIN_ALIGNMENT) &&
        resize_in_slot(block, size)) {
        return pointer;
    }
    void *moved =
        large && size >= SMALL_LIMIT ? large_resize(block, size, cache_arena(cache)) : NULL;
    if (moved != NULL) {
        return moved;
    }
    moved = copy_to_new(cache, block, size);
    if (UNLIKELY(moved == NULL)) {
        // Failing has made what room it could, and a shrinking block needs none.
        if (large) {
            return large_resize(block, size, cache_arena(cache));
        }
        return fits_its_slot(block, size, SIZE_MAX) && resize_in_slot(block, size) ? pointer : NULL;
    }
    if (!try_standard_free(cache, pointer)) {
        block_free(cache, pointer, (struct claim){FAMILY_ANY, SIZE_UNKNOWN}, call);
    }
    return moved;
}
