#include "heap/block.h"

#include "heap/fast.h"
#include "heap/note.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/quarantine.h"
#include "heap/recall.h"
#include "heap/shadow.h"
#include "heap/stash.h"
#include "heap/waiting.h"
#include "heap/window.h"
#include "os/pages.h"

// Other threads' frees can push a large block out of its lane early.
static
    THREAD_LOCAL size_t last_large_freed; // its unit: a scan would take its address for a pointer

static void *allocate_large(struct cache *cache, struct request request) {
    size_t lane = cache->arena;
    char *start = large_allocate(request, lane, last_large_freed != 0);
    if (UNLIKELY(start != NULL && unit_of(start) == last_large_freed) &&
        PEEK(settings_of(lane)->quarantine)) {
        struct block too_soon = block_at(start);
        char *other = large_allocate(request, lane, false);
        if (other != NULL && large_claim(too_soon, lane)) {
            large_release(too_soon, lane);
        }
        start = other != NULL ? other : start;
    }
    last_large_freed = 0;
    cache_note_growth(cache, start != NULL ? units_for(request.size) : 0);
    return start;
}

static void *allocate(struct cache *cache, const struct settings *own, struct request request,
                      bool is_rare) {
    size_t class = class_of_aligned(request.size, request.alignment);
    if (class == 0) {
        return allocate_large(cache, request);
    }
    size_t slot_size = size_classes[class].slot_size;
    struct slot slot = {0};
    slot_state state = 0;
    do {
        slot = UNLIKELY(is_rare) ? cache_pop_noted(cache, class) : cache_pop(cache, class);
        if (slot.start == NULL) {
            return NULL;
        }
        state = PEEK(*slot.state);
    } while (UNLIKELY(state >> WIPING_SHIFT) &&
             !slot_poison_is_intact(slot.start, slot_size, state));
    if (request.zeroed && state != STATE_HELD_ZEROED) {
        bytes_fill(slot.start, 0, request.size);
    }
    return make_live(slot, request.size, slot_size, request.family | PEEK(own->canary_mark));
}

// Returns false if nothing could help a request of this size.
static bool make_room(struct cache *cache, size_t size) {
    if (size >= address_space_size / 4) {
        return false;
    }
    cache_trim(cache);
    recall_all(cache);
    arenas_destroy_kept_slabs();
    lock_acquire(&window_lock);
    samples_drain(cache->arena);
    stashes_empty(SIZE_MAX);
    quarantine_end(cache->arena);
    purge_address_space();
    lock_release(&window_lock);
    return true;
}

void *block_allocate_as_chosen(struct cache *cache, struct request request, struct choice choice,
                               struct call call) {
    if (UNLIKELY(is_protected(private_heap(cache->arena)))) {
        return NULL;
    }
    const struct settings *own = settings_of(cache->arena);
    request.zeroed |= (option_of(own, OPTION_ZERO) & ZERO_ALLOC) != 0;
    void *start = UNLIKELY(choice.is_guarded) ? sample_allocate(request, cache->arena) : NULL;
    bool is_noted = start != NULL || choice.weight != 0;
    bool is_rare = choice.weight != 0 && option_of(own, OPTION_TRACE) == TRACE_SAMPLED;
    if (LIKELY(start == NULL)) {
        start = allocate(cache, own, request, is_rare);
    }
    if (UNLIKELY(start == NULL) && make_room(cache, request.size)) {
        request.growing = false;
        start = allocate(cache, own, request, false);
    }
    if (has_shadow() && start != NULL) {
        shadow_note_allocation(block_at(start));
    }
    if (UNLIKELY(is_noted) && start != NULL) {
        note_allocation(block_at(start), own,
                        &(struct origin){call, request.argument, choice.weight});
    }
    report_any_damage(call);
    return start;
}

void *block_allocate(struct cache *cache, struct request request, struct call call) {
    struct choice choice =
        sampler_choose(cache_sampler(cache), settings_of(cache->arena), request.size);
    return block_allocate_as_chosen(cache, request, choice, call);
}

struct cache *block_admit(struct cache *cache, struct block block, const void *pointer,
                          struct call call) {
    if (UNLIKELY(!is_start_of_live(block, pointer))) {
        report_bad_pointer(pointer, call);
        return NULL;
    }
    struct moat_heap *heap = entry_tag(block.entry) < TAG_ARENA ? private_heap_of(block) : NULL;
    if (UNLIKELY(is_protected(heap))) {
        report_block(FREED_PROTECTED, block, call);
        return NULL;
    }
    return heap != NULL ? &heap->cache : cache;
}

bool block_seize(const struct cache *cache, struct block block, struct call call) {
    const struct settings *own = settings_of(cache->arena);
    bool won = block.state != NULL ? block_change_state(own, block, STATE_HELD)
               : is_sampled(block) ? sample_claim(block)
                                   : large_claim(block, cache->arena);
    if (UNLIKELY(!won)) {
        report_block(FREED_TWICE, block, call);
        return false;
    }
    if (entry_tag(block.entry) < TAG_ARENA) {
        note_free(block, own, call);
    }
    if (has_shadow()) {
        shadow_note_freeing(block);
    }
    return true;
}

static void release(struct cache *cache, const struct settings *own, struct block block) {
    if (block.state != NULL) {
        struct wiping wiping = wipe_as_set(own, block);
        unsigned code = is_careful(own) ? wiping_code(wiping, block.capacity) : 0;
        if (PEEK(own->sweeps)) {
            slot_set_waiting(block.state, block.capacity, code);
            return;
        }
        POKE(*block.state, (slot_state)(STATE_HELD | code << WIPING_SHIFT));
        cache_push(cache, (struct slot){block.start, block.state}, block.entry);
    } else if (is_sampled(block)) {
        wipe_as_set(own, block);
        sample_release(block, false);
    } else {
        large_release(block, cache->arena);
        last_large_freed = unit_of(block.start);
    }
}

// A slot stays held, and a run taken.
static void release_forever(struct cache *cache, const struct settings *own, struct block block) {
    struct moat_heap *heap = private_heap(cache->arena);
    if (heap != NULL) {
        POKE(heap->keeps_addresses, true);
    }
    if (block.state == NULL && !is_sampled(block)) {
        large_retire(block, cache->arena);
        return;
    }
    wipe_as_set(own, block);
    if (is_sampled(block)) {
        sample_release(block, true);
    }
}

static SLOW_PATH bool free_in_full(struct cache *cache, void *pointer, struct claim claim,
                                   struct call call) {
    struct block block = block_at(pointer);
    cache = block_admit(cache, block, pointer, call);
    if (cache == NULL) {
        return false;
    }
    const struct settings *own = settings_of(cache->arena);
    if ((UNLIKELY(is_careful(own) || claim.is_binding) && !check_claim(block, claim, call)) ||
        !block_seize(cache, block, call)) {
        return false;
    }
    if (UNLIKELY(!(block.state != NULL ? block_is_intact(block) : large_is_intact(block)))) {
        report_block(BROKEN_CANARY, block, call); // if this returns, the block is never reused
    } else if (UNLIKELY(claim.is_forever)) {
        release_forever(cache, own, block);
    } else {
        release(cache, own, block);
    }
    report_any_damage(call);
    return true;
}

bool block_free(struct cache *cache, void *pointer, struct claim claim, struct call call) {
    bool plain = PEEK(settings.free_style) == FREE_CUSTOM && !claim.is_binding && !claim.is_forever;
    return (plain && try_free(cache, pointer, FREE_CUSTOM)) ||
           free_in_full(cache, pointer, claim, call);
}
