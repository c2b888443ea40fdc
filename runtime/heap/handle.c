#include "heap/handle.h"

#include "heap/metadata.h"

// A free cell holds the next free one's index in place of its own, so it matches no handle.
enum { INDEX_BITS = 30, FIRST_TABLE_BITS = 9 };
#define ONE_USE ((uint64_t)1 << INDEX_BITS)

// Table n has the cells from 2^n on. The first indexes are left out, to start with a whole page.
static uint64_t *tables[INDEX_BITS];
static size_t fresh = (size_t)1 << FIRST_TABLE_BITS;
static uint32_t first_free;

// NULL if there is no such cell.
static uint64_t *cell_at(size_t index) {
    size_t bits = floor_log2(index | 1);
    uint64_t *table = __atomic_load_n(&tables[bits], __ATOMIC_ACQUIRE); // pairs with add_table
    return table != NULL ? table + (index - ((size_t)1 << bits)) : NULL;
}

bool handle_is_current(uint64_t generation) {
    const uint64_t *cell = cell_at(generation % ONE_USE);
    return cell != NULL && PEEK(*cell) == generation;
}

static bool add_table(void) {
    uint64_t *table = metadata_map(fresh * sizeof *table);
    __atomic_store_n(&tables[floor_log2(fresh)], table, __ATOMIC_RELEASE);
    return table != NULL;
}

uint32_t handle_begin(void) {
    uint32_t index = first_free;
    if (index != 0) {
        first_free = (uint32_t)(*cell_at(index) % ONE_USE);
    } else if (fresh < ONE_USE && (cell_at(fresh) != NULL || add_table())) {
        index = (uint32_t)fresh++;
    } else {
        return 0;
    }
    POKE(*cell_at(index), round_down(*cell_at(index), ONE_USE) + index);
    return index;
}

uint64_t handle_generation(uint32_t cell) {
    return cell != 0 ? *cell_at(cell) : 0;
}

void handle_end(uint32_t cell) {
    uint64_t uses = round_down(*cell_at(cell), ONE_USE) + ONE_USE;
    POKE(*cell_at(cell), uses + first_free);
    if (uses != 0) { // a cell whose count has come round is not used again
        first_free = cell;
    }
}
