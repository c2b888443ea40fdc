#include "heap/address_map.h"

#include "heap/bounds.h"
#include "heap/shadow.h"

struct address_map address_map;

void address_map_grow(map_entry *entries, size_t unit_count) {
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        if (address_map.entries[unit] != TAG_FOREIGN) { // pages of empty entries stay untouched
            entries[unit] = address_map.entries[unit];
        }
    }
    // In this order, no reader pairs the new count with the old table.
    __atomic_store_n(&address_map.entries, entries, __ATOMIC_RELEASE);
    __atomic_store_n(&address_map.unit_count, unit_count, __ATOMIC_RELEASE);
}

// Acquires what the thread that published the entry did to the run.
bool address_map_exchange(size_t unit, map_entry expected, map_entry entry) {
    return __atomic_compare_exchange_n(&address_map.entries[unit], &expected, entry, false,
                                       __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void address_map_set(size_t first, size_t count, map_entry entry, size_t payload_step) {
    if (entry_tag(entry) <= TAG_FREED) {
        bounds_clear(first, count);
    }
    if (has_shadow() && entry == TAG_FOREIGN) {
        shadow_forget_units(first, count);
    }
    map_entry *entries = address_map.entries + first;
    for (size_t index = 0; index < count; index++) {
        __atomic_store_n(&entries[index], entry, __ATOMIC_RELEASE);
        entry += entry_make(0, 0, payload_step);
    }
}
