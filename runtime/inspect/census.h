// Which blocks are live at one instant, and which of them nothing points to.
#pragma once

#include "heap/size_class.h"
#include "inspect/scan.h"
#include "stack/store.h"

// The values of these two are part of the format of recordings.
enum reach { REACH_REACHABLE, REACH_DIRECT, REACH_INDIRECT, REACH_CYCLE };
enum scope {
    SCOPE_LEAKS,
    SCOPE_SIZES, // also reachable blocks that are large or have a stack; the others are counted
    SCOPE_ALL,
};

struct listed_block {
    uintptr_t address;
    uintptr_t holder; // see cycles.h
    size_t size;
    uint64_t order; // this and the next three are from its note
    size_t argument;
    stack_id stack;
    uint32_t weight;
    uint16_t heap; // a private heap's number, or 0
    uint8_t reach;
};

struct listing {
    size_t reachable_count;
    size_t reachable_bytes;
    size_t counts_by_size[SMALL_LIMIT]; // with SCOPE_SIZES, of the blocks that are not listed
    size_t count;
    struct listed_block blocks[]; // in order of address
};

struct census {
    struct scan scan;
    enum scope scope;
    struct listing *listing;
};

// As scan_run, and followed by scan_release. `floor` is as in a scan.
int census_take(struct census *census, enum scope scope, uintptr_t floor);
