// A hash table that is never rebuilt (linear hashing). An insertion splits one or two buckets, and
// a removal merges one or two, so each costs the same at any size.
//
// Buckets lie in segments, each as long as all before it. The table allocates nothing: it asks for
// segments and gives them up, so that its user can do that without a lock.
#pragma once

#include "os/base.h"

enum { FIRST_BUCKETS = 16, MOST_SEGMENTS = 36 };

struct item {
    struct item *next;
    uint64_t hash;
};

struct table {
    size_t count;
    size_t bucket_count;
    size_t segment_count;
    struct item **segments[MOST_SEGMENTS];
    struct item *first_segment[FIRST_BUCKETS];
};

void table_start(struct table *table);

// The first of the chain that has all items with this hash, or NULL.
struct item *table_chain(const struct table *table, uint64_t hash);
void table_insert(struct table *table, struct item *item);
void table_remove(struct table *table, struct item *item);

// The size of the segment that it could use, or 0. Without it, chains only grow longer.
size_t table_wanted_bytes(const struct table *table);
// The segment need not be zeroed. False if it is no longer wanted.
bool table_add_segment(struct table *table, void *segment, size_t bytes);
// A segment that it has no more use for, or NULL. An empty table gives up all.
void *table_take_spare_segment(struct table *table);
