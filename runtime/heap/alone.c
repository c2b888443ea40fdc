#include "heap/alone.h"

#include "heap/huge.h"
#include "heap/quarantine.h"
#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/shadow.h"
#include "heap/window.h"
#include "os/pages.h"

enum {
    // Past this many, blocks get no headroom, so that the kernel can merge their mappings.
    MAPPING_BUDGET = 4096,
    HEADROOM_FACTOR = 3,
    MOST_TIGHT_GROWTH = 16, // beyond this factor, the old mapping is not what is in the way
    MOST_HEADROOM = 4096 * (MIB / UNIT),
};

static size_t count;

// A growing block goes alone from this size, to be remapped and not copied. Freeing one raises it:
// a program that builds such blocks again and again is better off reusing resident memory.
static size_t growing_threshold = MIB;

bool alone_suits(size_t size, bool growing) {
    return size >= ALONE_SIZE || (growing && size >= growing_threshold && count < MAPPING_BUDGET);
}

bool alone_may_shrink_to(size_t size) {
    return size >= ALONE_SIZE || count < MAPPING_BUDGET;
}

static struct run mapped_part(struct run run, size_t from, size_t to) {
    return (struct run){run.first + from, to - from, POOL_ALONE, RUN_CLEAN};
}

static struct run map(size_t length, size_t alignment, bool growing) {
    size_t huge_pages = setting(OPTION_HUGE_PAGES);
    struct map_request request = {
        .pool = POOL_ALONE,
        .length = length,
        .alignment = alignment,
        // A program grows a block because it has filled it.
        .huge = huge_pages == HUGE_PAGES_ON ||
                (huge_pages == HUGE_PAGES_AUTO && growing && huge_pages_pay()),
    };
    if (count < MAPPING_BUDGET) {
        request.headroom = min_size(HEADROOM_FACTOR * length, MOST_HEADROOM);
        request.alignment = max_size(alignment, HUGE_PAGE_UNITS);
    }
    return window_map(request);
}

struct run alone_take(size_t length, size_t alignment, bool growing) {
    struct run run = map(length, alignment, growing);
    if (run.first != 0) {
        reserve_note_taken(mapped_part(run, 0, length));
        count++;
    }
    return run;
}

// For a run whose block, of `length`, is unmapped. One inaccessible unit lets a second free be
// named for what it is. While a sweep is awaited all of it is, so that nothing else is mapped
// there.
static void retire(struct run run, size_t length, size_t lane) {
    bool is_whole =
        PEEK(settings.sweeps) && pages_reserve_at(unit_address(run.first), length * UNIT);
    if (is_whole || pages_reserve_at(unit_address(run.first), UNIT)) {
        address_map_set(run.first, is_whole ? length : 1, entry_make(TAG_FREED, FREED_UNMAPPED, 0),
                        1);
        if (has_shadow()) {
            shadow_refuse(unit_address(run.first), unit_address(run.first + 1));
        }
    }
    run.state = RUN_VACANT;
    quarantine_add(lane, run);
}

// For when the limit on address space has no room for the old and the new mapping at once: a run
// with only its first unit mapped. The kernel looks for an overlap before it looks at the limit, so
// a second refusal for want of memory shows that the rest is vacant.
static struct run claim_unmapped(size_t length) {
    struct run run = window_map((struct map_request){POOL_ALONE, 1, 2 * length, .alignment = 1});
    if (run.first == 0 ||
        pages_map_at(unit_address(run.first + 1), (length - 1) * UNIT) != MAP_OCCUPIED) {
        return run;
    }
    window_unmap(mapped_part(run, 0, 1)); // someone else lives there: give the run up
    return (struct run){0};
}

static struct run move(struct run from, size_t length, size_t new_length, size_t lane) {
    struct run to = map(new_length, 1, true);
    if (to.first == 0 && new_length <= MOST_TIGHT_GROWTH * length) {
        to = claim_unmapped(new_length);
    }
    if (to.first == 0) {
        return to;
    }
    address_map_set(from.first, length, TAG_FOREIGN, 0);
    if (pages_move(unit_address(from.first), length * UNIT, unit_address(to.first),
                   new_length * UNIT)) {
        retire(from, length, lane);
        return to;
    }
    if (window_unmap(mapped_part(to, 0, new_length))) {
        to.state = RUN_VACANT;
        run_free(to);
    }
    return (struct run){0};
}

struct run alone_resize(struct run run, size_t length, size_t new_length, size_t lane) {
    if (new_length < length) {
        if (!window_unmap(mapped_part(run, new_length, length))) {
            return (struct run){0};
        }
        reserve_note_freed(mapped_part(run, new_length, length));
        return run;
    }
    bool extended = new_length < run.length &&
                    pages_extend(unit_address(run.first), length * UNIT, new_length * UNIT);
    if (!extended) {
        run = move(run, length, new_length, lane);
    }
    if (run.first != 0) {
        reserve_note_taken(mapped_part(run, length, new_length));
    }
    return run;
}

void alone_give(struct run run, size_t length, size_t lane) {
    reserve_note_freed(mapped_part(run, 0, length));
    count--;
    if (length * UNIT < ALONE_SIZE) {
        growing_threshold = max_size(growing_threshold, length * UNIT);
    }
    address_map_set(run.first, length, TAG_FOREIGN, 0);
    lock_release(&window_lock);
    bool unmapped = pages_unmap(unit_address(run.first), length * UNIT);
    if (!unmapped) { // the process is out of mappings: the addresses are lost, but not the memory
        pages_purge(unit_address(run.first), length * UNIT);
    }
    lock_acquire(&window_lock);
    if (unmapped) {
        retire(run, length, lane);
    }
}

void alone_retire(struct run run, size_t length) {
    reserve_note_freed(mapped_part(run, 0, length));
    count--;
    address_map_set(run.first, length, entry_make(TAG_FREED, FREED_UNMAPPED, 0), 1);
    pages_obliterate(unit_address(run.first), length * UNIT);
}

size_t alone_count(void) {
    return count;
}
