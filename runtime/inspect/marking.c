#include "inspect/marking.h"

#include "inspect/roots.h"
#include "inspect/sieve.h"

#include <errno.h>

FAST_PATH void mark_target(struct marking *marking, uintptr_t value) {
    struct block block;
    size_t number = 0;
    if (marking_find(marking, value, &block, &number) && marking->marks[number] == MARK_UNREACHED) {
        marking->marks[number] = MARK_REACHED;
        marking->pending[marking->pending_count++] = (uintptr_t)block.start;
        __builtin_prefetch(block.start);
    }
}

static void mark_targets(struct word_visitor *visitor, const word *from, const word *to) {
    for (; from < to; from += SIEVE_WORDS) {
        struct sifted sifted;
        sift(&sifted, sieve_for_heap(), from, min_size((size_t)(to - from), SIEVE_WORDS));
        for (size_t index = 0; index < sifted.count; index++) {
            mark_target((struct marking *)visitor, PEEK(from[sifted.indices[index]]));
        }
    }
}

static void number_places(struct marking *marking) {
    size_t first = 0;
    size_t passed = 0;
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        size_t places = places_in_unit(unit);
        first = places != 0 ? passed : first;
        passed += places;
        marking->first_numbers[unit] = (uint32_t)first;
    }
}

int marking_run(struct marking *marking, struct scan *scan) {
    size_t places = count_places();
    *marking = (struct marking){
        .visitor = {mark_targets, .scan = scan},
        .places = places,
        .first_numbers = scan_scratch(scan, address_map.unit_count * sizeof(uint32_t)),
        .marks = scan_scratch(scan, places),
        .pending = scan_scratch(scan, places * sizeof(uintptr_t)),
    };
    if (places >= UINT32_MAX || marking->first_numbers == NULL || marking->marks == NULL ||
        marking->pending == NULL) {
        return ENOMEM;
    }
    number_places(marking);
    int error = roots_visit(&marking->visitor, STACKS_IN_USE);
    while (error == 0 && marking->pending_count != 0) {
        const void *start = (const void *)marking->pending[--marking->pending_count];
        words_visit_block(&marking->visitor, block_at(start));
    }
    return error;
}
