#include "heap/sample.h"

#include "heap/alone.h"
#include "heap/fast.h"
#include "heap/guard.h"
#include "heap/private.h"
#include "heap/purge.h"
#include "heap/reserve.h"
#include "heap/span.h"
#include "heap/window.h"
#include "os/pages.h"
#include "os/text.h"

#include <sys/mman.h>

enum {
    MARGIN_PAGES = 2,          // a guard and a wall
    LARGEST_GROWING = 1 << 20, // realloc copies a sampled block each time
    // sample=auto keeps so many live, and one more for each 4 MiB of the heap.
    FEWEST_AUTO_LIVE = 128,
    UNITS_FOR_EACH_AUTO = 4 * MIB / UNIT,
    AUTO_WAITING_UNITS = 16 * MIB / UNIT,
    WAITING_BYTES = 1024 * MIB,
    MAPPING_BUDGET = 10000, // blocks that mprotect seals, at two mappings each
};

static struct samples default_samples;
static size_t sealed_by_mapping;

static struct samples *samples_of(size_t number) {
    struct moat_heap *heap = private_heap(number);
    return heap != NULL ? &heap->samples : &default_samples;
}

static bool is_auto(size_t number) {
    return option_of(settings_of(number), OPTION_SAMPLE) == SAMPLE_AUTO;
}

// Offsets in a run. Its last page may be an ordinary guard, which is left as it is.
struct layout {
    size_t body;
    size_t body_end;
    size_t end;
};

static struct layout layout_of(struct run run, size_t size) {
    size_t body = MARGIN_PAGES * page_size;
    return (struct layout){body, body + round_up(size, page_size), guards_usable_bytes(run)};
}

static bool seal(struct run run, size_t from, size_t to) {
    uint8_t *seals = &unit_records[run.first].seals;
    enum guard seal = pages_seal(unit_address(run.first) + from, to - from);
    sealed_by_mapping += seal == GUARD_MAPPING && !(*seals & GUARD_MAPPING);
    *seals |= (uint8_t)seal;
    return seal != GUARD_NONE;
}

void sample_forget(size_t first_unit) {
    sealed_by_mapping -= (unit_records[first_unit].seals & GUARD_MAPPING) != 0;
    unit_records[first_unit].seals = 0;
}

static void enqueue(struct samples *samples, struct run run) {
    *(samples->waiting_units != 0 ? &unit_records[samples->newest].next : &samples->oldest) =
        (uint32_t)run.first;
    samples->newest = (uint32_t)run.first;
    samples->waiting_units += run.length;
}

// A run that cannot be opened just now joins the queue, and gets another turn.
static bool give_back(struct run run) {
    if (!pages_unseal(unit_address(run.first), guards_usable_bytes(run),
                      unit_records[run.first].seals)) {
        enqueue(samples_of(run.pool), run);
        return false;
    }
    sample_forget(run.first);
    span_retire(run, page_size);
    return true;
}

static void shorten_queue(struct samples *samples, size_t keep_units) {
    for (bool goes_on = true; goes_on && samples->waiting_units > keep_units;) {
        struct run run = run_at(samples->oldest);
        samples->oldest = unit_records[run.first].next;
        samples->waiting_units -= run.length;
        goes_on = give_back(run);
    }
}

void samples_drain(size_t lane) {
    shorten_queue(samples_of(lane), 0);
}

static bool seal_margins(struct run run, size_t size) {
    struct layout layout = layout_of(run, size);
    return seal(run, 0, layout.body) && seal(run, layout.body_end, layout.end);
}

static void mention_the_budget(void) {
    static bool mentioned;
    if (!mentioned) {
        mentioned = true;
        print_message("sample: too many blocks for this kernel's guards, so some go unsampled");
    }
}

static struct run take_sealed(size_t size, size_t lane) {
    struct samples *samples = samples_of(lane);
    size_t most_auto = FEWEST_AUTO_LIVE + reserve_usage().pooled / UNITS_FOR_EACH_AUTO;
    bool is_locked =
        lane >= FIRST_PRIVATE && private_heap(lane)->is_concealed; // ulimit -l is small
    if (is_auto(lane) && (samples->live_count >= most_auto || is_locked)) {
        return (struct run){0};
    }
    if (sealed_by_mapping >= MAPPING_BUDGET) {
        shorten_queue(samples, samples->waiting_units / 2);
    }
    if (sealed_by_mapping >= MAPPING_BUDGET) {
        mention_the_budget();
        return (struct run){0};
    }
    size_t length = units_for(round_up(size, page_size) + 2 * MARGIN_PAGES * page_size);
    struct run run = span_take(pool_of_lane(lane), length, 1, false);
    if (run.first != 0 && !seal_margins(run, size)) {
        give_back(run);
        return (struct run){0};
    }
    samples->live_count += run.first != 0;
    return run;
}

static bool faces_the_end(const struct settings *own) {
    size_t edge = option_of(own, OPTION_SAMPLE_EDGE);
    bool repeatable = option_of(own, OPTION_RANDOM) == RANDOM_OFF;
    return edge == EDGE_EITHER ? repeatable || random_secret() % 4 != 0 : edge == EDGE_END;
}

static struct block place(struct run run, struct request request) {
    const struct settings *own = settings_of(run.pool);
    struct layout layout = layout_of(run, request.size);
    size_t offset = faces_the_end(own)
                        ? round_down(layout.body_end - request.size, request.alignment)
                        : layout.body;
    bool has_spare = (offset + request.size) % SAMPLED_EDGE_ALIGNMENT != 0;
    size_t marks = large_marks(run.pool, request.family) & ~(size_t)(has_spare ? 0 : MARK_CANARY);
    return sampled_block(run.first, sampled_entry(marks, request.size, offset));
}

char *sample_allocate(struct request request, size_t lane) {
    if (request.size >= (request.growing ? LARGEST_GROWING : ALONE_SIZE) ||
        request.alignment > page_size) {
        return NULL;
    }
    lock_acquire(&window_lock);
    struct run run = take_sealed(request.size, lane);
    struct block block = run.first != 0 ? place(run, request) : (struct block){0};
    lock_release(&window_lock);
    if (run.first != 0) {
        large_commission(block, run, request.zeroed, lane);
    }
    return block.start;
}

static void set_marks(struct block block, size_t marks) {
    map_entry entry = entry_make(TAG_SAMPLED, marks, entry_payload(block.entry));
    address_map_set(first_unit_of(block), 1, entry, 0);
}

static struct run run_of(struct block block) {
    return run_at(first_unit_of(block));
}

bool sample_claim(struct block block) {
    lock_acquire(&window_lock);
    struct block now = block_at(block.start);
    bool won = is_start_of_live(now, block.start) && is_sampled(now);
    if (won) {
        set_marks(now, 0);
    }
    lock_release(&window_lock);
    return won;
}

void sample_release(struct block block, bool forever) {
    lock_acquire(&window_lock);
    struct run run = run_of(block);
    struct samples *samples = samples_of(run.pool);
    seal(run, 0, guards_usable_bytes(run));
    samples->live_count--;
    if (!forever) {
        shorten_queue(samples, is_auto(run.pool) ? AUTO_WAITING_UNITS
                                                 : pages_spare_addresses(WAITING_BYTES) / UNIT);
        enqueue(samples, run);
        purge_excess(run.pool);
    }
    lock_release(&window_lock);
}

void samples_restore(struct run region) {
    for (size_t unit = region.first; unit < region.first + region.length; unit++) {
        if (unit_records[unit].seals & GUARD_MAPPING) {
            struct block block = block_at(unit_address(unit));
            struct layout layout = layout_of(run_at(unit), block.size);
            size_t from = block.status == BLOCK_LIVE ? layout.body_end : layout.body;
            pages_protect(unit_address(unit), layout.body, PROT_NONE);
            pages_protect(unit_address(unit) + from, layout.end - from, PROT_NONE);
        }
    }
}

static bool is_between_walls(struct block block, const void *address) {
    if (!is_sampled(block)) {
        return false;
    }
    struct run run = run_of(block);
    size_t offset = (size_t)((const char *)address - unit_address(run.first));
    return offset >= page_size && offset < run.length * UNIT - page_size;
}

bool sample_can_absorb(const void *address) {
    lock_acquire(&window_lock);
    bool can = is_between_walls(block_at(address), address);
    lock_release(&window_lock);
    return can;
}

bool sample_absorb(const void *address) {
    lock_acquire(&window_lock);
    struct block block = block_at(address);
    char *page = (char *)round_down((uintptr_t)address, page_size);
    bool opened = is_between_walls(block, address) &&
                  pages_unseal(page, page_size, unit_records[run_of(block).first].seals);
    if (opened && block.status == BLOCK_LIVE) {
        // The overflow has passed over the canary, and must not be punished a second time.
        set_marks(block, block.marks & ~(unsigned)MARK_CANARY);
    }
    lock_release(&window_lock);
    return opened;
}
