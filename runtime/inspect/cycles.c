// A search in depth that finds strongly connected groups by their paths. A group that nothing
// points into is that of some tree's root, so no other need be kept.
#include "inspect/cycles.h"

#include <errno.h>

enum { MARK_OPEN = MARK_FIRST_SPARE, MARK_WITH_ROOT, MARK_BELOW_ROOT };
enum { LEAVE = 1 };

static void add_steps(struct word_visitor *visitor, const word *from, const word *to) {
    struct cycles *cycles = (struct cycles *)visitor;
    for (; from < to; from++) {
        struct block block;
        size_t number = 0;
        if (marking_find(cycles->marking, *from, &block, &number) &&
            cycles->marking->marks[number] != MARK_REACHED) {
            cycles->steps[cycles->step_count++] = (uintptr_t)block.start;
        }
    }
}

static void enter(struct cycles *cycles, uintptr_t start) {
    struct block block;
    size_t number = 0;
    if (!marking_find(cycles->marking, start, &block, &number)) {
        return;
    }
    uint8_t *mark = &cycles->marking->marks[number];
    if (*mark == MARK_UNREACHED) {
        *mark = MARK_OPEN;
        cycles->labels[number] = (uint32_t)cycles->path_count;
        cycles->group_starts[cycles->group_count++] = (uint32_t)cycles->path_count;
        cycles->path[cycles->path_count++] = (uint32_t)number;
        cycles->steps[cycles->step_count++] = number << 1 | LEAVE;
        words_visit_block(&cycles->visitor, block);
    } else if (*mark == MARK_OPEN) {
        while (cycles->group_starts[cycles->group_count - 1] > cycles->labels[number]) {
            cycles->group_count--;
        }
    } else if (*mark == MARK_WITH_ROOT) {
        cycles->trees[cycles->labels[number]].holder = (uint32_t)cycles->tree_count;
    }
}

static void leave(struct cycles *cycles, size_t number) {
    size_t start = cycles->labels[number];
    if (cycles->group_starts[cycles->group_count - 1] != start) {
        return;
    }
    cycles->group_count--;
    cycles->trees[cycles->tree_count].is_cycle = cycles->path_count > 1; // the root's is the last
    while (cycles->path_count > start) {
        size_t member = cycles->path[--cycles->path_count];
        cycles->marking->marks[member] = start == 0 ? MARK_WITH_ROOT : MARK_BELOW_ROOT;
        cycles->labels[member] = (uint32_t)cycles->tree_count;
    }
}

static void grow_tree(struct cycles *cycles, uintptr_t root) {
    cycles->trees[cycles->tree_count] = (struct tree){root, (uint32_t)cycles->tree_count, false};
    enter(cycles, root);
    while (cycles->step_count != 0) {
        uintptr_t step = cycles->steps[--cycles->step_count];
        if (step & LEAVE) {
            leave(cycles, step >> 1);
        } else {
            enter(cycles, step);
        }
    }
    cycles->tree_count++;
}

static bool prepare(struct cycles *cycles, struct marking *marking) {
    size_t count = 0;
    size_t bytes = 0;
    for (struct cursor_over_blocks at = {0}; next_live_block(&at);) {
        bool is_leak = marking->marks[at.passed - 1] == MARK_UNREACHED;
        count += is_leak;
        bytes += is_leak ? at.block.size : 0;
    }
    struct scan *scan = marking->visitor.scan;
    *cycles = (struct cycles){
        .visitor = {add_steps, scan, MOAT_IN_BLOCK},
        .marking = marking,
        .labels = scan_scratch(scan, marking->places * sizeof *cycles->labels),
        .trees = scan_scratch(scan, count * sizeof *cycles->trees),
        .steps = scan_scratch(scan, bytes + count * sizeof *cycles->steps),
        .path = scan_scratch(scan, count * sizeof *cycles->path),
        .group_starts = scan_scratch(scan, count * sizeof *cycles->group_starts),
    };
    return cycles->labels != NULL && cycles->trees != NULL && cycles->steps != NULL &&
           cycles->path != NULL && cycles->group_starts != NULL;
}

int cycles_find(struct cycles *cycles, struct marking *marking) {
    if (!prepare(cycles, marking)) {
        return ENOMEM;
    }
    for (struct cursor_over_blocks at = {0}; next_live_block(&at);) {
        if (marking->marks[at.passed - 1] == MARK_UNREACHED) {
            grow_tree(cycles, (uintptr_t)at.block.start);
        }
    }
    for (size_t index = cycles->tree_count; index-- != 0;) {
        cycles->trees[index].holder = cycles->trees[cycles->trees[index].holder].holder;
    }
    return 0;
}

enum reach cycles_judge(const struct cycles *cycles, size_t number, uintptr_t *holder) {
    const struct tree *tree = &cycles->trees[cycles->labels[number]];
    *holder = cycles->trees[tree->holder].root;
    if (tree->holder != cycles->labels[number] ||
        cycles->marking->marks[number] == MARK_BELOW_ROOT) {
        return REACH_INDIRECT;
    }
    return tree->is_cycle ? REACH_CYCLE : REACH_DIRECT;
}
