// How much each heap has and uses. The program goes on meanwhile, so this is not of one instant.
#pragma once

#include "heap/private.h"

// A row for each size class, with those that are no class's around them.
enum { ROW_LARGE = 0, ROW_FREE = CLASS_COUNT, ROW_COUNT };

struct statistics_row {
    size_t blocks;
    size_t used_bytes; // as they were requested
    size_t held_slots;
    size_t waiting_slots; // for a sweep
    size_t total_bytes;
    size_t resident_bytes;
};

struct heap_statistics {
    bool is_live;
    char name[HEAP_NAME_BYTES];
    struct statistics_row rows[ROW_COUNT];
};

// The default heap is first, and a private heap keeps its index while it lives.
struct statistics {
    size_t heap_count;
    struct heap_statistics *heaps;
};

// With no lock held. Changes errno. False if memory is short.
bool statistics_gather(struct statistics *statistics);
void statistics_release(struct statistics *statistics);
