#include "heap/bounds.h"

#include "heap/settings.h"

// Unit 0 is never used, so a field of its entry that no formula reaches holds the live state.
enum { LIVE_STATE = offsetof(struct bound, slot_size) / sizeof(slot_state) };

// A large block's entries see no further, so that resizing it changes only the last few.
enum { REACH_UNITS = 2 };

struct bounds bounds __attribute__((aligned(CACHE_LINE)));

// Plain stores, which the compiler can join. A reader copes with any mix of old and new words.
static void set(size_t unit, struct bound bound) {
    bounds.table[unit] = bound;
}

void bounds_grow(struct bound *table) {
    ptrdiff_t shift = ((intptr_t)bounds.table - (intptr_t)table) / (ptrdiff_t)sizeof(slot_state);
    for (size_t unit = 1; unit < address_map.unit_count; unit++) {
        if (bounds.table[unit].last != 0) { // pages of empty entries stay untouched
            table[unit] = bounds.table[unit];
            table[unit].states += table[unit].reciprocal != 0 ? shift : 0;
        }
    }
    table[0].slot_size = FAMILY_MALLOC;
    __atomic_store_n(&bounds.table, table, __ATOMIC_RELEASE);
}

void bounds_publish(void) {
    size_t count = setting(OPTION_CHECK_LIBC) ? address_map.unit_count : 0;
    __atomic_store_n(&bounds.unit_count, count, __ATOMIC_RELEASE);
}

void bounds_clear(size_t first, size_t count) {
    for (size_t unit = first; unit < first + count; unit++) {
        if (bounds.table[unit].last != 0) { // pages of empty entries stay untouched
            set(unit, (struct bound){0});
        }
    }
}

void bounds_set_slab(const struct slab *slab) {
    if (tags_are_on()) {
        return; // the guard's quick paths read whole vectors, which may reach the next slot
    }
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t count = slab_state_count(slab);
    ptrdiff_t distance = (intptr_t)&slab->states[count - 1] - (intptr_t)bounds.table;
    struct bound bound = {
        .last = (uintptr_t)slab->start + count * slot_size - 1,
        .reciprocal = (((uint64_t)1 << BOUND_SHIFT) + slot_size - 1) / slot_size,
        .slot_size = slot_size,
        .states = distance / (ptrdiff_t)sizeof(slot_state),
    };
    for (size_t index = 0; index < slab->units; index++) {
        set(unit_of(slab->start) + index, bound);
    }
}

void bounds_set_large(const char *start, size_t old_size, size_t size) {
    size_t first = unit_of(start);
    size_t unchanged = excess_over(min_size(old_size, size) / UNIT, REACH_UNITS);
    for (size_t index = unchanged; index < units_for(size); index++) {
        size_t end = min_size(size, (index + REACH_UNITS) * UNIT);
        set(first + index, (struct bound){(uintptr_t)start + end, .states = LIVE_STATE});
    }
    bounds_clear(first + units_for(size), excess_over(units_for(old_size), units_for(size)));
}
