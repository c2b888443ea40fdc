#include "inspect/census.h"

#include "heap/note.h"
#include "heap/private.h"
#include "inspect/cycles.h"

// Marking a heap of this size, all in small blocks, takes about 20 ms.
enum { MOST_IN_PLACE = 24 * MIB };

static size_t listing_bytes(void) {
    return sizeof(struct listing) + count_places() * sizeof(struct listed_block);
}

static uint16_t heap_of(struct block block) {
    size_t number =
        block.state != NULL ? entry_owner(block.entry) : unit_records[first_unit_of(block)].pool;
    return number >= FIRST_PRIVATE ? (uint16_t)number : 0;
}

static struct listed_block describe(struct block block) {
    struct note note = note_read(block);
    return (struct listed_block){
        .address = (uintptr_t)block.start,
        .size = block.size,
        .order = note.order,
        .argument = note.argument,
        .stack = note.allocated_at,
        .weight = note.weight,
        .heap = heap_of(block),
    };
}

static void add_reachable(struct listing *listing, struct block block, enum scope scope) {
    listing->reachable_count++;
    listing->reachable_bytes += block.size;
    if (scope == SCOPE_SIZES && block.size < SMALL_LIMIT && note_read(block).allocated_at == 0) {
        listing->counts_by_size[block.size]++;
    } else if (scope != SCOPE_LEAKS) {
        listing->blocks[listing->count++] = describe(block);
    }
}

static int list_blocks(struct scan *scan) {
    struct listing *listing = scan->result;
    struct marking marking;
    struct cycles cycles;
    int error = marking_run(&marking, scan);
    error = error != 0 ? error : cycles_find(&cycles, &marking);
    for (struct cursor_over_blocks at = {0}; error == 0 && next_live_block(&at);) {
        if (marking.marks[at.passed - 1] == MARK_REACHED) {
            add_reachable(listing, at.block, ((const struct census *)scan)->scope);
        } else {
            struct listed_block *leak = &listing->blocks[listing->count++];
            *leak = describe(at.block);
            leak->reach = (uint8_t)cycles_judge(&cycles, at.passed - 1, &leak->holder);
        }
    }
    return error;
}

int census_take(struct census *census, enum scope scope, uintptr_t floor) {
    *census = (struct census){
        .scan = {list_blocks, listing_bytes, floor, .most_in_place = MOST_IN_PLACE},
        .scope = scope,
    };
    int error = scan_run(&census->scan);
    census->listing = census->scan.result;
    return error;
}
