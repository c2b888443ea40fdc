#include "heap/heap.h"

#include "heap/alone.h"
#include "heap/bounds.h"
#include "heap/metadata.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/quarantine.h"
#include "heap/recall.h"
#include "heap/reserve.h"
#include "heap/span.h"
#include "heap/stash.h"
#include "heap/trimming.h"
#include "heap/upkeep.h"
#include "heap/window.h"
#include "os/bytes.h"
#include "os/confinement.h"
#include "os/pages.h"
#include "os/random.h"

void heap_start(const struct options *options) {
    bytes_start();
    pages_start();
    random_start();
    size_classes_start();
    settings_start(options);
    window_start();
    span_reseed();
}

void heap_configure(const struct options *options) {
    settings_apply(&settings, options);
    lock_acquire(&window_lock);
    bounds_publish();
    stashes_empty(SIZE_MAX); // their guards, and their poison, follow the old options
    lock_release(&window_lock);
    metadata_set_locked(options->value[OPTION_LOCK_METADATA]);
}

static uint64_t locked_stashes;

void heap_lock(void) {
    private_heaps_lock();
    lock_acquire(&shared_cache_lock);
    lock_acquire(&recall_lock);
    arenas_lock();
    lock_acquire(&window_lock);
    locked_stashes = stashes_lock();
    lock_acquire(&metadata_lock);
}

void heap_unlock(void) {
    lock_release(&metadata_lock);
    stashes_unlock(locked_stashes);
    lock_release(&window_lock);
    arenas_unlock();
    lock_release(&recall_lock);
    lock_release(&shared_cache_lock);
    private_heaps_unlock();
}

void heap_forget_other_threads(struct cache *survivor) {
    bool has_cache = survivor != &no_cache;
    arenas_forget_threads(has_cache ? survivor->arena : ARENA_COUNT);
    recall_forget_others(survivor);
    upkeep_forget_threads();
    rare_calls_forget_threads();
    shortage_forget_threads();
    span_reseed();
    if (has_cache) {
        survivor->placement = random_secret();
    }
}

void heap_resume_in_child(void) {
    metadata_set_locked(setting(OPTION_LOCK_METADATA)); // a child inherits no memory locks
    private_heaps_after_fork();
}

bool heap_trim(struct cache *cache) {
    bool purged = cache_trim(cache);
    purged |= recall_all(cache);
    purged |= private_heaps_trim();
    purged |= arenas_destroy_kept_slabs();
    purged |= trimming_visit_all(CALL_UP_THOROUGHLY);
    lock_acquire(&window_lock);
    samples_drain(0);
    purged |= purge_all(POOL_PLAIN);
    lock_release(&window_lock);
    return purged;
}

void heap_lock_resident(void) {
    lock_acquire(&window_lock);
    size_t first = 0;
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        bool mapped = entry_at(unit) != TAG_FOREIGN && !is_sampled(block_at(unit_address(unit)));
        if (!mapped || unit_records[unit].guard != GUARD_NONE) {
            size_t bytes = (unit - first) * UNIT + (mapped ? UNIT - page_size : 0);
            if (bytes != 0) {
                pages_lock_resident(unit_address(first), bytes);
            }
            first = unit + 1;
        }
    }
    lock_release(&window_lock);
}

struct heap_usage heap_measure(struct cache *cache) {
    size_t spare = arenas_spare_bytes() + cache_held_bytes(cache);
    size_t in_private = private_heaps_used_units() * UNIT;
    lock_acquire(&window_lock);
    struct usage usage = reserve_usage();
    size_t stashed = stashes_held_units() * UNIT;
    size_t dirty = (run_free_units(RUN_DIRTY) + quarantine_dirty_units()) * UNIT + stashed;
    struct heap_usage result = {
        .used = excess_over(usage.pooled * UNIT, spare + stashed) + in_private,
        .free = spare + dirty + run_free_units(RUN_CLEAN) * UNIT,
        .dirty = dirty,
        .alone = usage.alone * UNIT,
        .alone_count = alone_count(),
        .metadata = metadata_mapped_bytes(),
    };
    lock_release(&window_lock);
    return result;
}
