#include "inspect/statistics.h"

#include "heap/window.h"
#include "os/pages.h"
#include "os/residency.h"

#include <string.h>
#include <sys/mman.h>

// Either bounds the time for which the window's lock is held, to some tens of microseconds.
enum { BATCH_UNITS = 256, BATCH_SLOTS = 16384 };
enum { SMALLEST_PAGE = 4096 };

// Neighbouring units, and the row that each counts in.
struct batch {
    size_t first;
    size_t length;
    size_t slots;
    struct statistics_row *rows[BATCH_UNITS];
};

static size_t table_bytes(const struct statistics *statistics) {
    return round_up(statistics->heap_count * sizeof *statistics->heaps, page_size);
}

static bool list_heaps(struct statistics *statistics) {
    size_t end = FIRST_PRIVATE;
    while (end < NUMBER_COUNT && private_heap(end) != NULL) {
        end++;
    }
    statistics->heap_count = 1 + end - FIRST_PRIVATE;
    statistics->heaps = mmap(NULL, table_bytes(statistics), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (statistics->heaps == MAP_FAILED) {
        return false;
    }
    for (size_t index = 0; index < statistics->heap_count; index++) {
        statistics->heaps[index].is_live = true; // and no page fault comes under the lock
    }
    private_heaps_lock();
    for (size_t number = FIRST_PRIVATE; number < end; number++) {
        struct heap_statistics *heap = &statistics->heaps[1 + number - FIRST_PRIVATE];
        const struct moat_heap *source = private_heap(number);
        heap->is_live = source != NULL && private_is_live(source);
        if (heap->is_live) {
            memcpy(heap->name, source->name, sizeof heap->name);
        }
    }
    private_heaps_unlock();
    return true;
}

static void count_slots(const struct slab *slab, struct statistics_row *row) {
    size_t slot_size = size_classes[slab->class].slot_size;
    struct statistics_row sum = *row;
    for (size_t index = slab->lowest; index < (size_t)slab->lowest + slab->count; index++) {
        slot_state state = PEEK(slab->states[index]);
        if (state_is_live(state)) {
            sum.blocks++;
            sum.used_bytes += state_block_size(state, slot_size);
        } else if (state_is_held(state)) {
            sum.held_slots++;
        } else if (!state_is_available(state)) {
            sum.waiting_slots++;
        }
    }
    *row = sum;
}

// What is left of a destroyed heap, or of a block that was alone, is addresses and no memory.
static bool has_memory(map_entry entry) {
    return entry != TAG_FOREIGN &&
           (entry_tag(entry) != TAG_FREED ||
            (entry_detail(entry) != FREED_UNMAPPED && entry_detail(entry) != FREED_WITH_HEAP));
}

// Counts the blocks that start in the unit, and returns its row; NULL if it counts nowhere.
static struct statistics_row *count_unit(struct statistics *statistics, size_t unit,
                                         struct batch *batch) {
    map_entry entry = entry_at(unit);
    size_t index =
        has_memory(entry) ? excess_over(unit_records[unit].pool + 1U, FIRST_PRIVATE) : SIZE_MAX;
    if (index >= statistics->heap_count) {
        return NULL;
    }
    struct statistics_row *rows = statistics->heaps[index].rows;
    if (is_slab(entry)) {
        const struct slab *slab = entry_slab(entry);
        if (slab->start == unit_address(unit)) {
            count_slots(slab, &rows[slab->class]);
            batch->slots += slab->count;
        }
        return &rows[slab->class];
    }
    struct block block = block_at(unit_address(unit));
    if (block.status != BLOCK_LIVE) {
        return &rows[ROW_FREE];
    }
    if (first_unit_of(block) == unit) {
        rows[ROW_LARGE].blocks++;
        rows[ROW_LARGE].used_bytes += block.size;
    }
    return &rows[ROW_LARGE];
}

// The window's lock keeps each slab's record in being. Its states are read as they change.
static void fill(struct batch *batch, struct statistics *statistics) {
    lock_acquire(&window_lock);
    while (batch->length < BATCH_UNITS && batch->slots < BATCH_SLOTS) {
        struct statistics_row *row = count_unit(statistics, batch->first + batch->length, batch);
        if (row == NULL) {
            break;
        }
        batch->rows[batch->length++] = row;
    }
    lock_release(&window_lock);
}

// With no lock, so a part may be unmapped by now. Then each unit is asked about singly.
static void count_pages(const struct batch *batch) {
    unsigned char pages[BATCH_UNITS * (UNIT / SMALLEST_PAGE)];
    size_t pages_in_unit = UNIT / page_size;
    bool is_known = residency_find(unit_address(batch->first), batch->length * UNIT, pages);
    for (size_t index = 0; index < batch->length; index++) {
        unsigned char *own = &pages[index * pages_in_unit];
        batch->rows[index]->total_bytes += UNIT;
        if (is_known || residency_find(unit_address(batch->first + index), UNIT, own)) {
            for (size_t page = 0; page < pages_in_unit; page++) {
                batch->rows[index]->resident_bytes += (own[page] & 1U) * page_size;
            }
        }
    }
}

bool statistics_gather(struct statistics *statistics) {
    if (!list_heaps(statistics)) {
        return false;
    }
    size_t end = PEEK(address_map.unit_count);
    for (size_t unit = 0; unit < end;) {
        struct batch batch;
        batch.first = unit;
        batch.length = 0;
        batch.slots = 0;
        if (has_memory(entry_at(unit))) {
            fill(&batch, statistics);
            count_pages(&batch);
        }
        unit += max_size(batch.length, 1);
    }
    return true;
}

void statistics_release(struct statistics *statistics) {
    pages_unmap(statistics->heaps, table_bytes(statistics));
}
