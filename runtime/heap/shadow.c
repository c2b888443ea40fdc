#include "heap/shadow.h"

#include "heap/alone.h"
#include "os/bytes.h"
#include "os/pages.h"

#define SHADOW_BYTES (SHADOWED_BYTES / MOAT_GRANULE * sizeof *shadow)
#define LONG_OBJECTS_BYTES ((SHADOWED_BYTES >> MOAT_UNIT_SHIFT) * sizeof(struct moat_long_object))

enum {
    ENTRIES_IN_LINE = MOAT_LINE / MOAT_GRANULE,
    LEAST_PURGE = 64 * KIB, // less of the shadow is quicker to fill than to fault in again
};

typedef uint16_t line_entries
    __attribute__((vector_size(ENTRIES_IN_LINE * sizeof(uint16_t)), aligned(2), may_alias));

uint16_t *shadow;
EXPORT struct moat_tables __moat_tables;

bool shadow_start(void) {
    char *mapping = pages_map_sparse(SHADOW_BYTES + LONG_OBJECTS_BYTES);
    if (mapping == NULL) {
        return false;
    }
    __moat_tables = (struct moat_tables){(uint16_t *)mapping, (void *)(mapping + SHADOW_BYTES),
                                         bytes_copy, bytes_fill};
    // Other threads may be allocating, and read the tables once they have seen this.
    __atomic_store_n(&shadow, (uint16_t *)mapping, __ATOMIC_RELEASE);
    shadow_refuse(NULL, (const char *)NULL_PAGE_BYTES);
    return true;
}

bool shadow_holds(uintptr_t address) {
    return has_shadow() && address - (uintptr_t)shadow < SHADOW_BYTES + LONG_OBJECTS_BYTES;
}

static size_t entry_count(const char *from, const char *to) {
    return round_up((uintptr_t)to, MOAT_GRANULE) / MOAT_GRANULE - (uintptr_t)from / MOAT_GRANULE;
}

void shadow_refuse(const char *from, const char *to) {
    bytes_fill(shadow_entry(from), (uint8_t)MOAT_NO_ROOM, entry_count(from, to) * sizeof *shadow);
}

static void clear(const char *from, const char *to, size_t least_purge) {
    uintptr_t start = (uintptr_t)shadow_entry(from);
    uintptr_t end = start + entry_count(from, to) * sizeof *shadow;
    uintptr_t first_page = round_up(start, page_size);
    size_t bytes = excess_over(round_down(end, page_size), first_page);
    if (bytes >= least_purge && pages_purge((void *)first_page, bytes)) {
        bytes_fill((void *)start, 0, first_page - start);
        start = first_page + bytes;
    }
    bytes_fill((void *)start, 0, end - start);
}

void shadow_clear(const char *from, const char *to) {
    clear(from, to, LEAST_PURGE);
}

void shadow_describe(const char *from, const char *to, const char *end) {
    uintptr_t at = round_down((uintptr_t)from, MOAT_GRANULE);
    uintptr_t in_sight = round_down(excess_over((uintptr_t)end, MOAT_FARTHEST), MOAT_LINE);
    if (UNLIKELY(at < in_sight)) {
        shadow_clear(from, (const char *)in_sight);
        at = in_sight;
    }
    uint16_t *entry = shadow_entry((const void *)at);
    while (at < (uintptr_t)to) {
        uint16_t value = shadow_value(at, (uintptr_t)end);
        uintptr_t stop = min_size(round_down(at, MOAT_LINE) + MOAT_LINE, (uintptr_t)to);
        if (stop - at == MOAT_LINE) {
            *(line_entries *)entry = (line_entries){0} + value;
            entry += ENTRIES_IN_LINE;
            at = stop;
        }
        for (; at < stop; at += MOAT_GRANULE) {
            *entry++ = value;
        }
    }
}

static struct moat_long_object *long_object_at(const char *address) {
    return (struct moat_long_object *)((char *)shadow + SHADOW_BYTES) +
           ((uintptr_t)address >> MOAT_UNIT_SHIFT);
}

// Where two share a unit, the later has its entry.
static void set_long(const char *start, size_t size, struct moat_long_object object) {
    for (struct moat_long_object *entry = long_object_at(start);
         size >= LONG_OBJECT_BYTES && entry <= long_object_at(start + size); entry++) {
        if (object.size != 0 || entry->start == (uintptr_t)start) {
            *entry = object;
        }
    }
}

void shadow_add_long(const char *start, size_t size) {
    set_long(start, size, (struct moat_long_object){(uintptr_t)start, size, size, 0});
}

void shadow_remove_long(const char *start, size_t size) {
    set_long(start, size, (struct moat_long_object){0});
}

// A sampled block may have no spare byte.
static const char *limit_of(struct block block) {
    return block.start + max_size(block.capacity, block.size + 1);
}

void shadow_note_allocation(struct block block) {
    shadow_describe(block.start, limit_of(block), block.start + block.size);
    shadow_add_long(block.start, block.size);
}

void shadow_note_resizing(struct block before, const void *start) {
    struct block block = block_at(start);
    bool stays = block.start == before.start;
    bool is_marked = stays && shadow_is_marked(before.start, before.size);
    size_t unchanged = stays ? excess_over(min_size(before.size, block.size), UNIT) : 0;
    shadow_describe(block.start + unchanged, limit_of(block), block.start + block.size);
    POKE(*shadow_entry(block.start),
         shadow_value((uintptr_t)block.start, (uintptr_t)block.start + block.size));
    shadow_remove_long(before.start, before.size);
    shadow_add_long(block.start, block.size);
    if (is_marked) {
        shadow_mark(block.start, block.size);
    }
}

void shadow_note_freeing(struct block block) {
    shadow_remove_long(block.start, block.size);
    // The rest of a block that is alone faults once it is freed.
    shadow_refuse(block.start, block.size < ALONE_SIZE ? limit_of(block) : block.start + UNIT);
}

void shadow_forget_units(size_t first, size_t count) {
    clear(unit_address(first), unit_address(first + count), page_size);
}

static uint16_t marked_value(const char *start, size_t size) {
    return (uint16_t)(shadow_value((uintptr_t)start, (uintptr_t)start + size) + 1);
}

void shadow_mark(const char *start, size_t size) {
    if (!shadow_is_marked(start, size)) {
        POKE(*shadow_entry(start), marked_value(start, size));
        set_long(start, size, (struct moat_long_object){(uintptr_t)start, size, SIZE_MAX, 0});
    }
}

bool shadow_is_marked(const char *start, size_t size) {
    return PEEK(*shadow_entry(start)) == marked_value(start, size);
}
