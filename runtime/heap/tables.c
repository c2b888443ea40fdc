#include "heap/tables.h"

#include "heap/bounds.h"
#include "heap/poison.h"
#include "heap/stash.h"
#include "os/pages.h"

enum { FEWEST_TABLE_UNITS = 2048, SHORTEST_TRIMMED_RUN = 128 };

static void purge_within(const void *from, const void *to) {
    uintptr_t first = round_up((uintptr_t)from, page_size);
    uintptr_t end = round_down((uintptr_t)to, page_size);
    if (first < end) {
        pages_purge((void *)first, end - first);
    }
}

bool tables_cover(size_t end) {
    size_t old_count = address_map.unit_count;
    if (end < old_count) {
        return true;
    }
    size_t count = round_up(max_size(end + 1, 2 * old_count), FEWEST_TABLE_UNITS);
    size_t bytes_for_each = sizeof(struct unit_record) + sizeof(struct bound) + sizeof(map_entry);
    struct unit_record *records = metadata_map(count * bytes_for_each);
    if (records == NULL) {
        return false;
    }
    uint64_t lanes = stashes_lock();
    for (size_t unit = 0; unit < old_count; unit++) {
        // The others are all zeros, and stay untouched.
        if (unit_records[unit].length != 0 || unit_records[unit].sparse ||
            unit_records[unit].pool != 0) {
            records[unit] = unit_records[unit];
        }
    }
    struct unit_record *old_records = unit_records;
    const struct bound *old_bounds = bounds.table;
    POKE(unit_records, records);
    struct bound *table = (struct bound *)(records + count);
    bounds_grow(table);
    address_map_grow((map_entry *)(table + count), count);
    bounds_publish();
    stashes_unlock(lanes);
    // Zeros in the bounds only send a late reader to the address map, whose old table so must stay.
    if (old_count != 0) {
        purge_within(old_records, old_records + old_count);
        purge_within(old_bounds, old_bounds + old_count);
    }
    return true;
}

// The entries between `from` and `to` are zeros. So may those be that share a page with them.
static void purge_zeros(const void *table, const void *table_end, const void *from,
                        const void *to) {
    const char *first = (const char *)round_down((uintptr_t)from, page_size);
    const char *end = (const char *)round_up((uintptr_t)to, page_size);
    bool has_first = first >= (const char *)table && holds_only(first, page_size, 0);
    bool has_last = end <= (const char *)table_end && holds_only(end - page_size, page_size, 0);
    purge_within(has_first ? first : from, has_last ? end : to);
}

static void trim_for(struct run vacant) {
    size_t count = address_map.unit_count;
    size_t end = vacant.first + vacant.length;
    const map_entry *entries = address_map.entries;
    purge_within(&unit_records[vacant.first + 1], &unit_records[end - 1]);
    purge_zeros(bounds.table, bounds.table + count, &bounds.table[vacant.first],
                &bounds.table[end]);
    purge_zeros(entries, entries + count, &entries[vacant.first], &entries[end]);
}

void tables_trim(void) {
    uint64_t lanes = stashes_lock();
    for (enum pool pool = 0; pool < POOL_COUNT; pool++) {
        // The records of a private heap's former units are still needed.
        if (pool != POOL_REGIONS) {
            run_visit_long(pool, RUN_VACANT, SHORTEST_TRIMMED_RUN, trim_for);
        }
    }
    stashes_unlock(lanes);
}
