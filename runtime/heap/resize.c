#include "heap/resize.h"

#include "heap/fast.h"
#include "heap/note.h"
#include "heap/private.h"
#include "heap/shadowed.h"
#include "heap/strict.h"

// Half of the slot.
static size_t tolerable_waste(struct block block) {
    return block.capacity / 2 + MIN_ALIGNMENT;
}

static bool fits_its_slot(struct block block, size_t size, size_t most_waste) {
    return size < block.capacity && block.capacity - size <= min_size(most_waste, MOST_SLACK);
}

FAST_PATH bool resize_in_slot(const struct settings *own, struct block block, size_t size) {
    // Marked as having no canary while the canary moves, so that moat_verify leaves it alone.
    if (!block_change_state(own, block, state_for(size, block.capacity, FAMILY_MALLOC))) {
        return false;
    }
    order_stores();
    if (block.marks & MARK_CANARY) {
        canary_erase(block_canary(block));
    }
    if (UNLIKELY(option_of(own, OPTION_ZERO) & (size > block.size ? ZERO_ALLOC : ZERO_FREE))) {
        size_t from = min_size(size, block.size);
        bytes_fill(block.start + from, 0, max_size(size, block.size) - from);
    }
    if (PEEK(own->canary_mark)) {
        canary_rewrite(canary_of(block.start, size, block.capacity));
        block_change_state(own, block,
                           state_for(size, block.capacity, FAMILY_MALLOC | MARK_CANARY));
    }
    return true;
}

// Resizes without copying, or returns NULL. If `thrifty`, not where that would waste much.
static void *resize(struct cache *home, struct block block, size_t size, bool thrifty,
                    struct origin origin) {
    const struct settings *own = settings_of(home->arena);
    void *start = NULL;
    if (block.state != NULL) {
        // A note would slow down every free in the slab. See NOTED_ARENA.
        bool must_move = origin.weight != 0 && option_of(own, OPTION_TRACE) == TRACE_SAMPLED &&
                         entry_tag(block.entry) >= TAG_ARENA && thrifty;
        size_t most_waste = thrifty ? tolerable_waste(block) : SIZE_MAX;
        bool done = !must_move && fits_its_slot(block, size, most_waste) &&
                    resize_in_slot(own, block, size);
        start = done ? block.start : NULL;
    } else if (!is_sampled(block) && (size >= SMALL_LIMIT || !thrifty)) {
        start = large_resize(block, size, home->arena);
    }
    if (start == NULL && !thrifty && size <= block.size) {
        start = block.start; // better a block that keeps its old size than a failure
    }
    if (has_shadow() && start != NULL) {
        shadow_note_resizing(block, start);
    }
    if (start != NULL && UNLIKELY(origin.weight != 0 || entry_tag(block.entry) < TAG_ARENA)) {
        note_allocation(block_at(start), own, origin.weight != 0 ? &origin : NULL);
    }
    return start;
}

static void *copy_to_new(struct cache *home, struct block block, size_t size, struct choice choice,
                         struct call call) {
    struct request request = {size, MIN_ALIGNMENT, FAMILY_MALLOC, .growing = size > block.size,
                              .argument = (uintptr_t)block.start};
    void *moved = block_allocate_as_chosen(home, request, choice, call);
    return moved != NULL ? bytes_copy(moved, block.start, min_size(size, block.size)) : NULL;
}

// The program goes on with a copy. The damaged block is never reused.
static SLOW_PATH void *replace_damaged(struct cache *home, struct block block, size_t size,
                                       struct choice choice, struct call call) {
    report_block(BROKEN_CANARY, block, call);
    void *moved = copy_to_new(home, block, size, choice, call);
    if (moved != NULL) {
        block_seize(home, block, call);
    }
    return moved;
}

static SLOW_PATH void *reallocate_in_full(struct cache *cache, void *pointer, size_t size,
                                          struct call call) {
    struct block block = block_at(pointer);
    struct cache *home = block_admit(cache, block, pointer, call);
    if (home == NULL) {
        return NULL;
    }
    if (UNLIKELY(is_careful(settings_of(home->arena)))) {
        check_claim(block, (struct claim){FAMILY_MALLOC, .size = SIZE_UNKNOWN}, call);
    }
    struct choice choice = sampler_choose(cache_sampler(home), settings_of(home->arena), size);
    if (UNLIKELY(!block_is_intact(block))) {
        return replace_damaged(home, block, size, choice, call);
    }
    struct origin origin = {call, (uintptr_t)pointer, choice.weight};
    void *moved = resize(home, block, size, true, origin);
    if (moved != NULL) {
        return moved;
    }
    moved = copy_to_new(home, block, size, choice, call);
    if (UNLIKELY(moved == NULL)) {
        // Failing has made what room it could, and a shrinking block needs none.
        return resize(home, block, size, false, origin);
    }
    block_free(cache, pointer, (struct claim){FAMILY_ANY, .size = SIZE_UNKNOWN}, call);
    return moved;
}

// As in fast.h, these do the whole job, or give NULL with nothing changed.

FAST_PATH void *try_in_slot(struct cache *cache, struct block block, size_t size) {
    if (UNLIKELY(cache->sampler.countdown <= 0)) {
        return NULL;
    }
    cache->sampler.countdown--;
    return resize_in_slot(&settings, block, size) ? block.start : NULL;
}

static SLOW_PATH void *try_strictly(struct cache *cache, void *pointer, size_t size,
                                    struct call call) {
    struct block block;
    if (!find_strictly(&block, pointer, FAMILY_MALLOC)) {
        return NULL;
    }
    if (fits_its_slot(block, size, tolerable_waste(block))) {
        return try_in_slot(cache, block, size);
    }
    void *moved = try_allocate_strictly(cache, size, FAMILY_MALLOC);
    if (LIKELY(moved != NULL)) {
        bytes_copy(moved, pointer, min_size(size, block.size));
        if (UNLIKELY(!free_strictly(block))) {
            report_block(FREED_TWICE, block, call);
        }
    }
    return moved;
}

static SLOW_PATH void *try_shadowed(struct cache *cache, void *pointer, size_t size) {
    struct block block;
    void *moved =
        find_shadowed(&block, pointer) && !fits_its_slot(block, size, tolerable_waste(block))
            ? try_allocate_shadowed(cache, size, FAMILY_MALLOC)
            : NULL;
    if (LIKELY(moved != NULL)) {
        bytes_copy(moved, pointer, min_size(size, block.size));
        free_shadowed(block);
    }
    return moved;
}

FAST_PATH void *try_reallocate(struct cache *cache, void *pointer, size_t size,
                               enum free_style style, struct call call) {
    map_entry entry = entry_at(unit_of(pointer));
    struct bin *bin = bin_for(cache, entry);
    struct block block;
    if (UNLIKELY(size >= fast_size_limit()) || UNLIKELY(bin == NULL) ||
        !find_sound(&block, entry, pointer, style)) {
        return NULL;
    }
    if (fits_its_slot(block, size, tolerable_waste(block))) {
        return try_in_slot(cache, block, size);
    }
    void *moved = try_allocate(cache, size, FAMILY_MALLOC);
    if (UNLIKELY(moved == NULL)) {
        return NULL;
    }
    bytes_copy(moved, pointer, min_size(size, block.size));
    struct slot *top = cache_top_of(cache, bin);
    if (LIKELY(!bin_is_full(bin, top))) {
        free_into(bin, top, block, style);
    } else {
        block_free(cache, pointer, (struct claim){FAMILY_ANY, .size = SIZE_UNKNOWN}, call);
    }
    return moved;
}

void *block_reallocate(struct cache *cache, void *pointer, size_t size, struct call call) {
    enum free_style style = PEEK(settings.free_style);
    void *block = NULL;
    if (LIKELY(style == FREE_STANDARD)) {
        block = try_reallocate(cache, pointer, size, FREE_STANDARD, call);
    } else if (style == FREE_BARE) {
        block = try_reallocate(cache, pointer, size, FREE_BARE, call);
    } else if (style == FREE_IN_FULL) {
        block = try_shadowed(cache, pointer, size);
    } else {
        block = try_strictly(cache, pointer, size, call);
    }
    return LIKELY(block != NULL) ? block : reallocate_in_full(cache, pointer, size, call);
}
