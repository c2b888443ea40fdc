// Tells the leaks apart, after marking. Leaked blocks that all lead to one another form a group. A
// group that no other leak points into is a direct leak if it is one block, and otherwise a cycle.
// All other leaks are indirect.
#pragma once

#include "inspect/census.h"
#include "inspect/marking.h"

struct cycles {
    struct word_visitor visitor;
    struct marking *marking;
    uint32_t *labels; // by number: a block's place on the path, and later its tree
    struct tree {     // all the leaks that were first found from one block
        uintptr_t root;
        uint32_t holder; // the latest tree that points into the root's group, or this one
        bool is_cycle;
    } *trees;
    size_t tree_count;
    uintptr_t *steps; // blocks to enter; with the low bit set, a block's number, to leave
    size_t step_count;
    uint32_t *path; // the numbers of blocks whose group is still open
    size_t path_count;
    uint32_t *group_starts; // places on the path
    size_t group_count;
};

// 0 or ENOMEM.
int cycles_find(struct cycles *cycles, struct marking *marking);

// For a leak. `*holder` is the direct leak, or the one block of a cycle, that it is counted under.
enum reach cycles_judge(const struct cycles *cycles, size_t number, uintptr_t *holder);
