// Random placement, and where metadata lies.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/probes.h"

enum { RUNS = 100, LAYOUT_PIPE = 100 };

struct layout {
    uintptr_t small;
    uintptr_t other_class;
    uintptr_t large;
    uint64_t canary;
};

ENTRY_POINT(write_layout) {
    struct layout layout = {(uintptr_t)malloc(32), (uintptr_t)malloc(500), (uintptr_t)malloc(MIB),
                            0};
    copy_directly(&layout.canary, opaque_pointer((char *)layout.small + 32), sizeof layout.canary);
    REQUIRE(write(LAYOUT_PIPE, &layout, sizeof layout) == sizeof layout);
}

static void start_afresh(void) {
    restart_at("write_layout");
}

static struct layout layouts[RUNS];

static void collect_layouts(void run(void)) {
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], LAYOUT_PIPE) == LAYOUT_PIPE);
    for (size_t index = 0; index < RUNS; index++) {
        REQUIRE_EQUAL(run_in_child(run), 0);
        REQUIRE(read(ends[0], &layouts[index], sizeof *layouts) == sizeof *layouts);
    }
}

// How many runs differ from all before them in an expression of `run`.
#define DISTINCT(expression)                            \
    ({                                                  \
        uint64_t values[RUNS];                          \
        size_t distinct = 0;                            \
        for (size_t index = 0; index < RUNS; index++) { \
            struct layout run = layouts[index];         \
            values[index] = (expression);               \
            size_t earlier = 0;                         \
            while (values[earlier] != values[index]) {  \
                earlier++;                              \
            }                                           \
            distinct += earlier == index;               \
        }                                               \
        distinct;                                       \
    })

MOAT_SCENARIO(the_heap_its_slabs_and_their_first_slots_differ_between_runs) {
    collect_layouts(start_afresh);
    REQUIRE_AT_LEAST(DISTINCT(run.small >> 24), RUNS - 3);
    REQUIRE_AT_LEAST(DISTINCT((run.small >> 16) - (run.other_class >> 16)), 4);
    REQUIRE_AT_LEAST(DISTINCT(run.large - (run.small >> 16 << 16)), 4);
    REQUIRE_AT_LEAST(DISTINCT(run.small & 0xFFFF), RUNS / 2);
}

MOAT_SCENARIO(fork_children_do_not_share_a_layout) {
    free(malloc(3000));
    collect_layouts(write_layout);
    REQUIRE_AT_LEAST(DISTINCT(run.small), RUNS / 2);
}

MOAT_SCENARIO(without_random_every_address_is_predictable_but_no_canary_is) {
    setenv("MOAT_OPTIONS", "random=off", 1);
    collect_layouts(start_afresh);
    REQUIRE_EQUAL(DISTINCT(run.small), 1);
    REQUIRE_EQUAL(DISTINCT(run.other_class), 1);
    REQUIRE_EQUAL(DISTINCT(run.large), 1);
    REQUIRE_EQUAL(DISTINCT(run.canary), RUNS);
}

static size_t neighbours_in_a_thousand(void) {
    size_t neighbours = 0;
    char *previous = malloc(40);
    for (int time = 0; time < 1000; time++) {
        char *block = malloc(40);
        neighbours += block == previous + 48;
        previous = block;
    }
    return neighbours;
}

MOAT_SCENARIO(random_order_parts_blocks_that_would_be_neighbours) {
    REQUIRE_AT_LEAST(neighbours_in_a_thousand(), 800);
    set_options("random=order");
    REQUIRE_AT_MOST(neighbours_in_a_thousand(), 200);
}

MOAT_SCENARIO(overwriting_all_of_the_heap_does_not_reach_its_records) {
    set_options("canary=off");
    struct batch batches[] = {allocate_batch(MIB, 40), allocate_batch(MIB, 3000),
                              allocate_batch(MIB, 200 * KIB)};
    thin_out_batch(batches[0], 3);
    char *middle = (char *)((uintptr_t)batches[2].blocks[0] & ~(page_size() - 1));
    size_t overwritten = 0;
    for (char *page = middle - 16 * MIB; page < middle + 16 * MIB; page += page_size()) {
        if (is_readable(page)) {
            fill_directly(page, 0x41, page_size());
            overwritten += page_size();
        }
    }
    REQUIRE_AT_LEAST(overwritten, 3 * MIB);
    free_batch(batches[1]);
    free_batch(batches[2]);
    REQUIRE_EQUAL(moat_verify(), 0);
    void *block = malloc(40);
    REQUIRE_EQUAL(moat_room(block), 40);
}

static size_t if_guarded_and_not_heap(const struct mapping *mapping) {
    char *start = (char *)mapping->start;
    bool far_from_libraries = mapping->start < (uintptr_t)&layouts / 4;
    if (!has_flag(mapping, "wr") || !far_from_libraries || moat_room(start) != SIZE_MAX) {
        return 0;
    }
    // Inaccessible, and mapped so that nothing else can move in.
    REQUIRE(!is_readable(start - 1) && !is_readable((char *)mapping->end));
    REQUIRE(msync(start - page_size(), mapping->end - mapping->start + 2 * page_size(), MS_ASYNC) ==
            0);
    return 1;
}

MOAT_SCENARIO(metadata_has_mappings_of_its_own_between_guards) {
    free(malloc(40));
    REQUIRE_AT_LEAST(sum_over_mappings(if_guarded_and_not_heap), 2);
}

MOAT_SCENARIO(the_heap_grows_round_what_others_map_in_its_way) {
    enum { COUNT = 6 };
    char *base = (char *)((uintptr_t)malloc(40) & ~(uintptr_t)0xFFFF);
    char *intruders[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        intruders[index] = base + (4 * MIB << index * 2);
        REQUIRE(mmap(intruders[index], MIB, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == intruders[index]);
        write_pattern(intruders[index], MIB);
    }
    struct batch small = allocate_batch(40 * MIB, 200);
    for (int time = 0; time < 1000; time++) {
        REQUIRE(malloc(time % 10 != 0 ? MIB : 40 * MIB) != NULL);
    }
    free_batch(small);
    for (size_t index = 0; index < COUNT; index++) {
        REQUIRE(holds_pattern(intruders[index], MIB));
        REQUIRE_EQUAL(moat_room(intruders[index]), SIZE_MAX);
    }
}
