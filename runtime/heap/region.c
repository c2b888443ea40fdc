#include "heap/region.h"

#include "heap/guard.h"
#include "heap/metadata.h"
#include "heap/note.h"
#include "heap/waiting.h"
#include "heap/window.h"
#include "os/pages.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    SMALLEST_REGION = MIB / UNIT,
    SMALLEST_LOCKED_REGION = 4,  // all of it counts against ulimit -l, which may be 8 MiB
    DESTROYED_BYTES = 256 * MIB, // how much stays inaccessible, besides the last heap
};

struct region {
    struct link link;
    size_t first;
    size_t length;
    bool is_swept; // its heap had quarantine=sweep when it was destroyed
};

static struct list destroyed;
static size_t destroyed_units;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define FOR_EACH_REGION(region, heap)                                             \
    for (struct region *region = (void *)(heap)->regions.first; (region) != NULL; \
         (region) = (void *)(region)->link.next)
// NOLINTEND(bugprone-macro-parentheses)

static struct run run_of(const struct region *region) {
    return (struct run){region->first, region->length, POOL_REGIONS, RUN_VACANT};
}

// The region's units, and the one after them, become vacant.
static void give_up(struct region *region) {
    struct run run = run_of(region);
    if (window_unmap(run)) {
        run.length++;
        if (region->is_swept) {
            run_mark_taken(run);
            waiting_add_run(run, run.length * VACANT_UNIT_COST);
        } else {
            run_free(run);
        }
    }
    metadata_free(region);
}

static int conceal(const struct region *region, bool concealed) {
    return pages_set_concealed(unit_address(region->first), region->length * UNIT, concealed);
}

static void set_pool(const struct region *region, size_t pool) {
    for (size_t unit = region->first; unit < region->first + region->length; unit++) {
        unit_records[unit].pool = (uint16_t)pool;
    }
}

static struct run map_region(struct moat_heap *heap, size_t length) {
    struct region *region = metadata_allocate(sizeof *region);
    if (region == NULL) {
        return (struct run){0};
    }
    bool huge = option_of(&heap->settings, OPTION_HUGE_PAGES) == HUGE_PAGES_ON;
    struct run run = window_map((struct map_request){POOL_REGIONS, length, 1, 1, huge});
    *region = (struct region){.first = run.first, .length = length};
    if (run.first == 0) {
        metadata_free(region);
        return run;
    }
    if (heap->is_concealed && conceal(region, true) != 0) {
        give_up(region);
        return (struct run){0};
    }
    set_pool(region, heap->number);
    list_append(&heap->regions, &region->link);
    heap->mapped_units += length;
    return run_free((struct run){run.first, length, (enum pool)heap->number, RUN_CLEAN});
}

struct run region_add(struct moat_heap *heap, size_t length) {
    if (is_protected(heap)) {
        return (struct run){0};
    }
    size_t step = heap->is_concealed ? max_size(heap->mapped_units / 8, SMALLEST_LOCKED_REGION)
                                     : max_size(heap->mapped_units / 2, SMALLEST_REGION);
    struct run run = map_region(heap, max_size(length, step));
    return run.first != 0 || length >= step ? run : map_region(heap, length);
}

// This also opens the guards that are mappings, so it closes them again.
static bool protect(const struct region *region, moat_access access) {
    static const int protections[] = {[MOAT_READ_WRITE] = PROT_READ | PROT_WRITE,
                                      [MOAT_READ_ONLY] = PROT_READ,
                                      [MOAT_NO_ACCESS] = PROT_NONE};
    bool done =
        pages_protect(unit_address(region->first), region->length * UNIT, protections[access]);
    if (access != MOAT_NO_ACCESS) {
        guards_restore(run_of(region));
        samples_restore(run_of(region));
    }
    return done;
}

bool regions_set_access(const struct moat_heap *heap, moat_access access) {
    bool done = true;
    FOR_EACH_REGION(region, heap) {
        done &= protect(region, access);
    }
    return done;
}

int regions_protect(struct moat_heap *heap, moat_access access) {
    lock_acquire(&window_lock);
    bool done = regions_set_access(heap, access);
    if (done) {
        POKE(heap->access, access);
    } else {
        regions_set_access(heap, heap->access);
    }
    lock_release(&window_lock);
    return done ? 0 : ENOMEM;
}

int regions_conceal(struct moat_heap *heap) {
    lock_acquire(&window_lock);
    int error = 0;
    if (heap->regions.first == NULL && !is_protected(heap)) { // so that a refusal shows now
        error = map_region(heap, SMALLEST_LOCKED_REGION).first != 0 ? 0 : ENOMEM;
    }
    FOR_EACH_REGION(region, heap) {
        error = error != 0 ? error : conceal(region, true);
    }
    heap->is_concealed |= error == 0;
    FOR_EACH_REGION(region, heap) {
        if (!heap->is_concealed) {
            conceal(region, false);
        }
    }
    lock_release(&window_lock);
    return error;
}

// From here on, every block in the region reads as freed.
static void forget_blocks(const struct region *region) {
    for (size_t unit = region->first; unit < region->first + region->length;) {
        struct run run = run_at(unit);
        map_entry entry = entry_at(unit);
        address_map_set(unit, run.length, entry_make(TAG_FREED, FREED_WITH_HEAP, 0), 0);
        if (is_slab(entry)) {
            slab_forget(entry_slab(entry));
        } else if (entry_tag(entry) == TAG_SAMPLED) {
            sample_forget(unit);
        }
        for (size_t end = unit + run.length; unit < end; unit++) {
            note_clear(&unit_records[unit].note);
            unit_records[unit].forgotten_in = waiting.round;
        }
    }
    guards_forget(run_of(region));
    set_pool(region, POOL_REGIONS);
    run_mark_taken(run_of(region));
}

void regions_release_destroyed(size_t keep) {
    while (destroyed_units > keep) {
        struct region *region = (struct region *)destroyed.first;
        list_remove(&destroyed, &region->link);
        destroyed_units -= region->length;
        give_up(region);
    }
}

void regions_destroy(struct moat_heap *heap) {
    lock_acquire(&window_lock);
    waiting_forget_runs((enum pool)heap->number);
    FOR_EACH_REGION(region, heap) {
        region->is_swept = PEEK(heap->settings.sweeps);
        forget_blocks(region);
    }
    lock_release(&window_lock);

    FOR_EACH_REGION(region, heap) {
        pages_obliterate(unit_address(region->first), region->length * UNIT);
    }

    lock_acquire(&window_lock);
    regions_release_destroyed(pages_spare_addresses(DESTROYED_BYTES) / UNIT);
    while (heap->regions.first != NULL) {
        struct region *region = (struct region *)heap->regions.first;
        list_remove(&heap->regions, &region->link);
        if (heap->keeps_addresses) { // without the gap, such regions merge into one mapping
            pages_reserve_at(unit_address(region->first + region->length), UNIT);
            metadata_free(region);
        } else {
            list_append(&destroyed, &region->link);
            destroyed_units += region->length;
        }
    }
    lock_release(&window_lock);
}
