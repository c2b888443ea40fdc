// A counted type for the tests of the cycle collector.
#pragma once

#include <moat/cycles.h>

#include "support/support.h"

enum { EDGE_COUNT = 3 };

struct node {
    moat_object header;
    struct node *edges[EDGE_COUNT];
    size_t id;
    bool is_unlinked;
};

extern const moat_object_type node_type;
// What the nodes' functions have been called for.
extern struct calls {
    size_t traverse;
    size_t unlink;
    size_t deallocate;
    const struct node *last_traversed;
} calls;

void traverse_node(const void *object, moat_edge_visitor *visit, void *context);
void unlink_node(void *object);
void deallocate_node(void *object);

moat_collector *new_collector(unsigned flags);
struct node *new_node(moat_collector *collector, const moat_object_type *type);
// Nodes that are joined by their first edges, with ids from 0. The caller owns the first.
struct node *new_chain(moat_collector *collector, const moat_object_type *type, size_t length);
struct node *new_ring(moat_collector *collector, const moat_object_type *type, size_t length);

// Takes the shortest slices until no work is left, and returns how many.
size_t step_to_the_end(moat_collector *collector);
// A collection leaves no object. The collector is then destroyed.
void require_all_collected(moat_collector *collector);
