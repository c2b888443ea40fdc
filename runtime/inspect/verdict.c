#include "inspect/verdict.h"

#include "heap/private.h"
#include "heap/state_masks.h"
#include "heap/waiting.h"
#include "inspect/blocks.h"
#include "inspect/roots.h"
#include "inspect/sieve.h"

struct sweeper {
    struct word_visitor visitor;
    struct verdict *verdict;
    size_t map_words;
};

// NULL unless a slab starts here.
static struct slab *slab_from(size_t unit) {
    map_entry entry = entry_at(unit);
    return is_slab(entry) && offset_in_slab(entry, NULL) == 0 ? entry_slab(entry) : NULL;
}

size_t verdict_bytes_for(size_t units) {
    return sizeof(struct verdict) + PEEK(address_map.unit_count) * sizeof(uint32_t) +
           (FIRST_OWN_MAP + units * MAP_WORDS) * sizeof(uint64_t);
}

size_t verdict_bytes(void) {
    size_t maps = 0;
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        maps += is_slab(entry_at(unit));
    }
    return verdict_bytes_for(maps);
}

// The bits are all clear, or all set.
FAST_PATH void flip(uint64_t *map, size_t from_byte, size_t to_byte) {
    size_t from = from_byte / MIN_ALIGNMENT;
    size_t last = to_byte / MIN_ALIGNMENT - 1;
    map[from / 64] ^= ~(uint64_t)0 << from % 64;
    for (size_t index = from / 64; index < last / 64;) {
        map[++index] ^= ~(uint64_t)0;
    }
    map[last / 64] ^= ~(uint64_t)1 << last % 64;
}

// Takes the lowest row of set bits out of a mask. `*end` is one past its last.
FAST_PATH size_t take_row(uint64_t *mask, size_t *end) {
    size_t start = (size_t)__builtin_ctzll(*mask);
    uint64_t carried = *mask + ((uint64_t)1 << start);
    *end = (size_t)__builtin_ctzll(carried);
    *mask &= carried;
    return start;
}

static void map_slab(struct sweeper *sweeper, size_t unit, const struct slab *slab) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = (size_t)slab->lowest + slab->count;
    uint64_t *map = sweeper->verdict->words + sweeper->map_words;
    bool any = false;
    for (size_t index = slab->lowest; index < end; index += MASK_WIDTH) {
        uint64_t mask = mask_waiting(&slab->states[index]) & mask_first(end - index);
        any |= mask != 0;
        for (size_t to = 0; mask != 0;) {
            size_t from = take_row(&mask, &to);
            flip(map, (index + from) * slot_size, (index + to) * slot_size);
        }
    }
    for (size_t index = 0; any && index < slab->units; index++) {
        sweeper->verdict->map_of[unit + index] = (uint32_t)sweeper->map_words;
        sweeper->map_words += MAP_WORDS;
    }
}

static void map_run(struct verdict *verdict, struct run run, uint32_t map) {
    for (size_t unit = run.first; unit < run.first + run.length; unit++) {
        verdict->map_of[unit] = map;
    }
}

static SLOW_PATH void keep_target(struct sweeper *sweeper, const word *pointer, uintptr_t value) {
    struct verdict *verdict = sweeper->verdict;
    size_t unit = unit_of((const void *)value);
    struct dangler dangler = {.address = (uintptr_t)pointer, .place = sweeper->visitor.place};
    while (verdict->map_of[unit] == REST_MAP) {
        unit--;
    }
    if (verdict->map_of[unit] == RUN_MAP) {
        struct run run = run_at(unit);
        map_run(verdict, run, EMPTY_MAP);
        dangler.target = (uintptr_t)unit_address(run.first);
        dangler.target_end = dangler.target + run.length * UNIT;
    } else {
        struct block block = block_at((const void *)value);
        const char *slab_start = entry_slab(block.entry)->start;
        size_t offset = (size_t)(block.start - slab_start);
        flip(verdict->words + verdict->map_of[unit_of(slab_start)], offset,
             offset + block.capacity);
        dangler.target = (uintptr_t)block.start;
        dangler.target_end = dangler.target + block.capacity;
    }
    if (verdict->dangler_count < MOST_DANGLERS) {
        verdict->danglers[verdict->dangler_count++] = dangler;
    }
}

// A word that has passed the sieve by chance is looked up in unit 0, where nothing ever is.
static void keep_targets(struct word_visitor *visitor, const word *from, const word *to) {
    struct sweeper *sweeper = (struct sweeper *)visitor;
    const uint64_t *words = sweeper->verdict->words;
    const uint32_t *map_of = sweeper->verdict->map_of;
    uintptr_t base = address_map.base;
    size_t window_bytes = sweeper->verdict->unit_count * UNIT;
    struct sieve sieve = sieve_for_heap();
    sweeper->verdict->read_bytes += (size_t)(to - from) * sizeof *from;
    for (; from < to; from += SIEVE_WORDS) {
        struct sifted sifted;
        sift(&sifted, sieve, from, min_size((size_t)(to - from), SIEVE_WORDS));
        for (size_t index = 0; index < sifted.count; index++) {
            const word *pointer = from + sifted.indices[index];
            uintptr_t value = PEEK(*pointer) & ~tag_mask;
            size_t offset = value - base < window_bytes ? value - base : 0;
            if (UNLIKELY(map_has(words + map_of[offset / UNIT], offset % UNIT))) {
                keep_target(sweeper, pointer, value);
            }
        }
    }
}

// The program may have made a page of a block inaccessible, if the block has whole ones.
static void read_slots(struct sweeper *sweeper, struct stretch slots, size_t slot_size) {
    if (slot_size < page_size) {
        keep_targets(&sweeper->visitor, (const word *)slots.start, (const word *)slots.end);
    } else {
        words_visit(&sweeper->visitor, slots, false);
    }
}

// Small freed slots that have been wiped cost less to read than to step over.
static void read_slab(struct sweeper *sweeper, const struct slab *slab) {
    enum { LARGEST_READ_ANYWAY = 128 };
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t end = (size_t)slab->lowest + slab->count;
    bool bridges = slot_size <= min_size(LARGEST_READ_ANYWAY, settings_of(slab->owner)->wipe_bytes);
    struct stretch unread = {0};
    for (size_t index = slab->lowest; index < end; index += MASK_WIDTH) {
        uint64_t mask = mask_live(&slab->states[index]) & mask_first(end - index);
        mask = bridges && mask != 0 ? mask_first(end - index) : mask;
        for (size_t to = 0; mask != 0;) {
            uintptr_t start = (uintptr_t)slab->start + (index + take_row(&mask, &to)) * slot_size;
            if (start != unread.end) {
                read_slots(sweeper, unread, slot_size);
                unread.start = start;
            }
            unread.end = (uintptr_t)slab->start + (index + to) * slot_size;
        }
    }
    read_slots(sweeper, unread, slot_size);
}

static void read_heap(struct sweeper *sweeper) {
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        if (slab_from(unit) != NULL) {
            read_slab(sweeper, slab_from(unit));
        } else if (places_in_unit(unit) != 0 && block_in_place(unit, 0).status == BLOCK_LIVE) {
            words_visit_block(&sweeper->visitor, block_in_place(unit, 0));
        }
    }
}

// False if there is no heap yet.
static bool map_all(struct sweeper *sweeper) {
    struct verdict *verdict = sweeper->verdict;
    verdict->unit_count = address_map.unit_count;
    verdict->map_of = (uint32_t *)(verdict + 1);
    verdict->words = (uint64_t *)(verdict->map_of + verdict->unit_count);
    sweeper->map_words = FIRST_OWN_MAP;
    flip(verdict->words + RUN_MAP, 0, (size_t)2 * UNIT);
    for (size_t first = waiting.first_run; first != 0; first = unit_records[first].next) {
        map_run(verdict, run_at(first), REST_MAP);
        verdict->map_of[first] = RUN_MAP;
    }
    for (size_t unit = 0; unit < verdict->unit_count; unit++) {
        if (slab_from(unit) != NULL) {
            map_slab(sweeper, unit, slab_from(unit));
        }
    }
    return verdict->unit_count != 0;
}

int verdict_assume(struct scan *scan) {
    map_all(&(struct sweeper){.verdict = scan->result});
    return 0;
}

// The heap is read before the roots, because only the first pointer to a block is kept for reports,
// and one on a stack is likely to be left over.
int verdict_reach(struct scan *scan) {
    struct sweeper sweeper = {{keep_targets, scan, MOAT_IN_BLOCK}, .verdict = scan->result};
    if (!map_all(&sweeper)) {
        return 0;
    }
    read_heap(&sweeper);
    return roots_visit(&sweeper.visitor, STACKS_WHOLE);
}
