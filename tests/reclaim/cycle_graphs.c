// Graphs that change between slices, against plain reachability.
#include "cycle_nodes.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_NODES = 48,
    ROOT_COUNT = 4,
    LARGE = 2500,
};

enum notice { TOUCH_TARGET, TOUCH_HOLDER, NO_TOUCH };

static struct {
    moat_collector *collector;
    enum notice notice;
    uint64_t random;
    struct node *roots[ROOT_COUNT];
    struct node *nodes[MOST_NODES]; // by id; these pointers are not counted
    bool is_reachable[MOST_NODES];
    struct node *reachable[MOST_NODES];
    size_t reachable_count;
} world;

static size_t random_below(size_t limit) {
    return next_random(&world.random) % limit;
}

static void reach(struct node *node) {
    if (node != NULL && !world.is_reachable[node->id]) {
        REQUIRE(world.nodes[node->id] == node && !node->is_unlinked);
        world.is_reachable[node->id] = true;
        world.reachable[world.reachable_count++] = node;
    }
}

static void find_reachable(void) {
    memset(world.is_reachable, 0, sizeof world.is_reachable);
    world.reachable_count = 0;
    for (size_t root = 0; root < ROOT_COUNT; root++) {
        reach(world.roots[root]);
    }
    for (size_t done = 0; done < world.reachable_count; done++) {
        for (size_t edge = 0; edge < EDGE_COUNT; edge++) {
            reach(world.reachable[done]->edges[edge]);
        }
    }
}

static void forget_node(void *object) {
    struct node *node = object;
    REQUIRE(world.nodes[node->id] == node);
    world.nodes[node->id] = NULL;
    deallocate_node(node);
}

static const moat_object_type tracked_type = {.size = sizeof tracked_type,
                                              .traverse = traverse_node,
                                              .unlink = unlink_node,
                                              .deallocate = forget_node};

// Somewhere that the program can store a reference. A root has no holder.
struct place {
    struct node *holder;
    struct node **reference;
};

static struct place random_place(void) {
    if (world.reachable_count == 0 || random_below(5) == 0) {
        return (struct place){NULL, &world.roots[random_below(ROOT_COUNT)]};
    }
    struct node *holder = world.reachable[random_below(world.reachable_count)];
    return (struct place){holder, &holder->edges[random_below(EDGE_COUNT)]};
}

static void give_notice(struct place place) {
    if (place.holder != NULL && world.notice != NO_TOUCH) {
        moat_object_touch(world.notice == TOUCH_HOLDER ? place.holder : *place.reference);
    }
}

static void store(struct place place, struct node *owned) {
    struct node *old = *place.reference;
    *place.reference = owned;
    moat_object_release(old);
}

static void store_new_node(struct place place, size_t id) {
    if (world.nodes[id] == NULL) {
        struct node *node = new_node(world.collector, &tracked_type);
        node->id = id;
        node->edges[0] = *place.reference;
        world.nodes[id] = node;
        *place.reference = node;
        give_notice((struct place){node, &node->edges[0]});
    }
}

static void exchange(struct place first, struct place second) {
    struct node *moved = *first.reference;
    *first.reference = *second.reference;
    *second.reference = moved;
    give_notice(first);
    give_notice(second);
}

static void change_graph(bool only_moves) {
    struct place place = random_place();
    size_t choice = only_moves ? 0 : random_below(16);
    if (choice < 4) {
        exchange(place, random_place());
    } else if (choice < 9) {
        store_new_node(place, random_below(MOST_NODES));
    } else if (choice < 14) {
        store(place, moat_object_retain(*random_place().reference));
    } else if (choice < 15) {
        store(place, NULL);
    } else {
        struct node *found = moat_object_try_retain(world.nodes[random_below(MOST_NODES)]);
        store(place, found);
    }
    find_reachable();
}

static void require_exactly_the_reachable(void) {
    if (world.notice == NO_TOUCH) {
        moat_collector_suspect_all(world.collector);
    }
    REQUIRE_EQUAL(moat_collector_collect(world.collector), 0);
    find_reachable();
    REQUIRE_EQUAL(moat_collector_count(world.collector), world.reachable_count);
}

// A collector that doubts the touches would hide a fault in them.
static void begin_world(uint64_t seed, enum notice notice) {
    memset(&world, 0, sizeof world);
    world.collector = new_collector(notice != NO_TOUCH ? MOAT_TRUST_TOUCHES : 0);
    world.notice = notice;
    world.random = seed;
}

static void end_world(void) {
    require_exactly_the_reachable();
    for (size_t root = 0; root < ROOT_COUNT; root++) {
        moat_object_release(world.roots[root]);
    }
    require_all_collected(world.collector);
}

static void run_in_slices(enum notice notice) {
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        begin_world(seed, notice);
        size_t calm = 1 + random_below(20);
        for (size_t bout = 0; bout < 6; bout++) {
            for (size_t change = 0; change < 60; change++) {
                change_graph(false);
            }
            moat_collector_suspect_all(world.collector);
            for (size_t slice = 0; slice < 400; slice++) {
                int result = moat_collector_step(world.collector, 0);
                REQUIRE(result == 0 || result == EAGAIN);
                if (random_below(calm) == 0) {
                    find_reachable();
                    change_graph(bout % 2 == 0);
                }
            }
            require_exactly_the_reachable();
        }
        end_world();
    }
}

MOAT_SCENARIO(a_collection_leaves_exactly_what_is_reachable) {
    for (uint64_t seed = 1; seed <= 300; seed++) {
        begin_world(seed, seed % 2 == 0 ? TOUCH_TARGET : TOUCH_HOLDER);
        for (size_t change = 0; change < 600; change++) {
            change_graph(false);
            if (random_below(20) == 0) {
                require_exactly_the_reachable();
            }
        }
        end_world();
    }
}

MOAT_SCENARIO(slices_are_right_if_moves_touch_the_target) {
    run_in_slices(TOUCH_TARGET);
}

MOAT_SCENARIO(slices_are_right_if_moves_touch_the_holder) {
    run_in_slices(TOUCH_HOLDER);
}

MOAT_SCENARIO(slices_need_no_touches_by_default) {
    run_in_slices(NO_TOUCH);
}

// The program holds a chain, which is a ring with a gap. With no change to any count, it keeps the
// gap away from where the collector looks, which therefore sees a closed ring each time.
static void hide_the_gap(size_t length, enum notice notice) {
    begin_world(1, notice);
    struct node *held = new_chain(world.collector, &node_type, length);
    struct node *ends[2] = {held, held};
    while (ends[0]->id != length / 2 - 1) {
        ends[0] = ends[0]->edges[0];
    }
    while (ends[1]->edges[0] != NULL) {
        ends[1] = ends[1]->edges[0];
    }
    size_t gap = 1;
    size_t moves = 0;
    calls = (struct calls){0};
    for (size_t slice = 0; slice < 20 * length; slice++) {
        const struct node *seen = calls.last_traversed;
        if (seen != NULL && seen->edges[0] == ends[gap]) {
            exchange((struct place){NULL, &held}, (struct place){ends[gap], ends[gap]->edges});
            gap = 1 - gap;
            exchange((struct place){NULL, &held}, (struct place){NULL, ends[gap]->edges});
            moves++;
        }
        moat_collector_step(world.collector, 0);
        REQUIRE_EQUAL(calls.unlink, 0);
    }
    REQUIRE_AT_LEAST(moves, 1);
    moat_object_release(held);
    end_world();
}

MOAT_SCENARIO(a_chain_that_always_looks_like_a_ring_is_not_freed) {
    hide_the_gap(LARGE, TOUCH_TARGET);
    hide_the_gap(LARGE, TOUCH_HOLDER);
    hide_the_gap(LARGE, NO_TOUCH);
}

// Each slice takes one node off a queue, by moving the reference out, and adds two.
static void outrun_the_collector(unsigned flags) {
    moat_collector *collector = new_collector(flags);
    struct node *head = new_chain(collector, &node_type, LARGE);
    struct node *tail = head;
    struct node *garbage = new_ring(collector, &node_type, LARGE);
    moat_object_release(garbage);
    size_t queued = LARGE;
    for (size_t slice = 0; moat_collector_count(collector) != queued; slice++, queued++) {
        REQUIRE_AT_MOST(slice, 20 * LARGE);
        REQUIRE_EQUAL(moat_collector_step(collector, 0), EAGAIN);
        while (tail->edges[0] != NULL) {
            tail = tail->edges[0];
        }
        tail->edges[0] = new_chain(collector, &node_type, 2);
        moat_object_touch(tail->edges[0]);
        struct node *old = head;
        head = old->edges[0];
        old->edges[0] = NULL;
        REQUIRE(!old->is_unlinked);
        moat_object_release(old);
    }
    moat_object_release(head);
    require_all_collected(collector);
}

MOAT_SCENARIO(garbage_goes_although_the_program_outruns_the_collector) {
    outrun_the_collector(0);
    outrun_the_collector(MOAT_TRUST_TOUCHES);
}
