#include "cycle_nodes.h"

#include <errno.h>
#include <stdlib.h>

struct calls calls;

const moat_object_type node_type = {.size = sizeof node_type,
                                    .name = "node",
                                    .traverse = traverse_node,
                                    .unlink = unlink_node,
                                    .deallocate = deallocate_node};

void traverse_node(const void *object, moat_edge_visitor *visit, void *context) {
    const struct node *node = object;
    calls.traverse++;
    calls.last_traversed = node;
    for (size_t edge = 0; edge < EDGE_COUNT; edge++) {
        visit(node->edges[edge], context);
    }
}

void unlink_node(void *object) {
    struct node *node = object;
    calls.unlink++;
    node->is_unlinked = true;
    for (size_t edge = 0; edge < EDGE_COUNT; edge++) {
        struct node *target = node->edges[edge];
        node->edges[edge] = NULL;
        moat_object_release(target);
    }
}

void deallocate_node(void *object) {
    calls.deallocate++;
    free(object);
}

moat_collector *new_collector(unsigned flags) {
    moat_collector *collector = moat_collector_create(flags);
    REQUIRE(collector != NULL);
    return collector;
}

struct node *new_node(moat_collector *collector, const moat_object_type *type) {
    struct node *node = calloc(1, sizeof *node);
    REQUIRE(node != NULL && moat_object_init(node, type, collector) == 0);
    return node;
}

struct node *new_chain(moat_collector *collector, const moat_object_type *type, size_t length) {
    struct node *first = new_node(collector, type);
    for (struct node *last = first; last->id + 1 < length; last = last->edges[0]) {
        last->edges[0] = new_node(collector, type);
        last->edges[0]->id = last->id + 1;
    }
    return first;
}

struct node *new_ring(moat_collector *collector, const moat_object_type *type, size_t length) {
    struct node *first = new_chain(collector, type, length);
    struct node *last = first;
    while (last->edges[0] != NULL) {
        last = last->edges[0];
    }
    last->edges[0] = moat_object_retain(first);
    return first;
}

size_t step_to_the_end(moat_collector *collector) {
    for (size_t slices = 1;; slices++) {
        int result = moat_collector_step(collector, 0);
        if (result != EAGAIN) {
            REQUIRE_EQUAL(result, 0);
            return slices;
        }
    }
}

void require_all_collected(moat_collector *collector) {
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);
    REQUIRE_EQUAL(moat_collector_count(collector), 0);
    moat_collector_destroy(collector);
}
