// How counted objects end, and what their destructors may do.
#include "cycle_nodes.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static moat_collector *collector;
static struct node *saved;

static moat_object_type with_destructor(void (*destroy)(void *)) {
    moat_object_type type = node_type;
    type.destroy = destroy;
    return type;
}

MOAT_SCENARIO(the_last_release_frees_at_once) {
    collector = new_collector(0);
    struct node *first = new_chain(collector, &node_type, 3);
    moat_object_release(moat_object_retain(first));
    REQUIRE_EQUAL(moat_collector_count(collector), 3);
    moat_object_release(first);
    REQUIRE(calls.deallocate == 3 && calls.traverse == 0);
    require_all_collected(collector);
}

MOAT_SCENARIO(only_what_the_suspects_lead_to_is_traversed) {
    collector = new_collector(0);
    struct node *quiet = new_ring(collector, &node_type, 100);
    struct node *dropped = new_ring(collector, &node_type, 5);
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);
    calls.traverse = 0;
    moat_object_release(dropped);
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);
    REQUIRE(calls.traverse == 5 && calls.deallocate == 5);
    moat_object_release(quiet);
    require_all_collected(collector);
}

MOAT_SCENARIO(types_that_take_no_part_are_left_alone) {
    static const moat_object_type opaque = {.size = sizeof opaque, .unlink = unlink_node};
    collector = new_collector(0);
    struct node *holder = new_node(collector, &opaque);
    struct node *outer = new_ring(collector, &node_type, 2);
    struct node *inner = new_ring(collector, &node_type, 2);
    holder->edges[0] = inner;
    outer->edges[1] = moat_object_retain(holder);
    inner->edges[1] = outer;
    moat_object_release(holder);
    REQUIRE(moat_collector_collect(collector) == 0 && calls.unlink == 0);

    inner->edges[1] = NULL; // no cycle passes through the opaque object now
    moat_object_release(outer);
    require_all_collected(collector);
}

static void traverse_with_strangers(const void *object, moat_edge_visitor *visit, void *context) {
    traverse_node(object, visit, context);
    visit(&collector, context);
}

MOAT_SCENARIO(references_that_leave_the_collector_are_not_followed) {
    moat_object_type type = node_type;
    type.traverse = traverse_with_strangers;
    collector = new_collector(0);
    moat_collector *other = new_collector(0);
    struct node *ring = new_ring(collector, &type, 2);
    ring->edges[1] = new_ring(other, &node_type, 3);
    REQUIRE(moat_collector_collect(other) == 0 && moat_collector_count(other) == 3);
    moat_object_release(ring);
    require_all_collected(collector);
    REQUIRE_EQUAL(moat_collector_count(other), 3);
    require_all_collected(other);
}

static void destroy_and_resurrect(void *object) {
    struct node *node = object;
    moat_object_release(moat_object_retain(node));
    REQUIRE(moat_object_try_retain(node) == NULL);
    if (node->id == 1) {
        node->id = 0;
        saved = moat_object_retain(node);
    }
    unlink_node(node);
}

MOAT_SCENARIO(a_destructor_may_resurrect_its_object) {
    moat_object_type type = with_destructor(destroy_and_resurrect);
    collector = new_collector(0);
    moat_object_release(new_chain(collector, &type, 3));
    REQUIRE(moat_freeable(saved) && moat_collector_count(collector) == 1);
    moat_object_release(saved);

    moat_object_release(new_ring(collector, &type, 3));
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);
    REQUIRE(moat_freeable(saved) && moat_collector_count(collector) == 1);
    saved->edges[0] = saved;
    moat_object_touch(saved);
    require_all_collected(collector);
}

static void unlink_and_save_next(void *object) {
    struct node *node = object;
    if (saved == NULL) {
        REQUIRE(moat_object_try_retain(node->edges[0]) == NULL);
        saved = moat_object_retain(node->edges[0]);
    }
    unlink_node(node);
}

MOAT_SCENARIO(resurrected_garbage_is_unlinked_but_valid) {
    moat_object_type type = node_type;
    type.unlink = unlink_and_save_next;
    collector = new_collector(0);
    moat_object_release(new_ring(collector, &type, 4));
    step_to_the_end(collector);
    REQUIRE(moat_freeable(saved) && saved->is_unlinked && moat_collector_count(collector) == 1);
    moat_object_release(saved);
    require_all_collected(collector);
}

static void unlink_and_loop_once(void *object) {
    struct node *node = object;
    bool is_first_time = !node->is_unlinked;
    unlink_node(node);
    if (is_first_time) {
        node->edges[1] = moat_object_retain(node);
    }
}

MOAT_SCENARIO(garbage_that_is_resurrected_into_a_cycle_is_collected_again) {
    moat_object_type type = node_type;
    type.unlink = unlink_and_loop_once;
    collector = new_collector(0);
    moat_object_release(new_ring(collector, &type, 3));
    require_all_collected(collector);
}

static size_t rebirths;
static moat_object_type reborn_type;

static void destroy_and_make_garbage(void *object) {
    unlink_node(object);
    if (rebirths != 0) {
        rebirths--;
        moat_object_release(new_ring(collector, &reborn_type, 1));
        moat_object_release(new_chain(collector, &node_type, 3));
    }
}

MOAT_SCENARIO(destructors_may_make_garbage_even_for_ever) {
    reborn_type = with_destructor(destroy_and_make_garbage);
    collector = new_collector(0);
    rebirths = SIZE_MAX;
    moat_object_release(new_ring(collector, &reborn_type, 1));
    REQUIRE(moat_collector_collect(collector) == EAGAIN && moat_collector_count(collector) == 1);
    rebirths = 3;
    require_all_collected(collector);
}

static void destroy_and_collect(void *object) {
    REQUIRE_EQUAL(moat_collector_collect(collector), EBUSY);
    REQUIRE_EQUAL(moat_collector_step(collector, 0), EBUSY);
    REQUIRE_EQUAL(moat_collector_write_dot(collector, STDOUT_FILENO), EBUSY);
    unlink_node(object);
}

MOAT_SCENARIO(a_destructor_cannot_start_a_collection) {
    moat_object_type type = with_destructor(destroy_and_collect);
    collector = new_collector(0);
    moat_object_release(new_chain(collector, &type, 2));
    moat_object_release(new_ring(collector, &type, 2));
    require_all_collected(collector);
}

static void destroy_with_collector(void *object) {
    moat_collector_destroy(collector);
    collector = NULL;
    unlink_node(object);
}

MOAT_SCENARIO(a_collector_goes_with_its_last_object) {
    moat_object_type type = with_destructor(destroy_with_collector);
    size_t before = 0;
    for (size_t turn = 0; turn < 200; turn++) {
        before = turn == 100 ? mapped_bytes() : before;
        calls.deallocate = 0;
        collector = new_collector(0);
        struct node *kept = new_chain(collector, &node_type, 2);
        struct node *garbage = new_ring(collector, turn % 2 == 0 ? &type : &node_type, 3);
        moat_object_release(garbage);
        moat_collector_collect(collector);
        moat_collector_destroy(collector);
        REQUIRE_EQUAL(calls.deallocate, 3);
        moat_object_release(kept);
        REQUIRE_EQUAL(calls.deallocate, 5);
    }
    REQUIRE_AT_MOST(mapped_bytes(), before + 256 * KIB);
}

MOAT_SCENARIO(a_slice_whose_collector_is_destroyed_finishes_the_work) {
    moat_object_type type = with_destructor(destroy_with_collector);
    collector = new_collector(0);
    moat_object_release(new_ring(collector, &type, 10));
    while (collector != NULL) {
        moat_collector_step(collector, 0);
    }
    REQUIRE_EQUAL(calls.deallocate, 10);
}

MOAT_SCENARIO(destroying_a_collector_frees_garbage_that_nobody_suspected) {
    collector = new_collector(0);
    struct node *node = new_node(collector, &node_type);
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);
    node->edges[0] = node;
    REQUIRE(moat_collector_collect(collector) == 0 && calls.deallocate == 0);
    moat_collector_destroy(collector);
    REQUIRE_EQUAL(calls.deallocate, 1);
}

static void *finish_collecting(void *unused) {
    require_all_collected(collector);
    return unused;
}

static void finish_in_child(void) {
    finish_collecting(NULL);
}

MOAT_SCENARIO(a_round_goes_on_in_a_child_or_on_another_thread) {
    collector = new_collector(0);
    moat_object_release(new_ring(collector, &node_type, 100));
    while (calls.traverse < 50) {
        REQUIRE_EQUAL(moat_collector_step(collector, 0), EAGAIN);
    }
    REQUIRE_EQUAL(run_in_child(finish_in_child), 0);
    run_on_thread(finish_collecting, NULL);
}
