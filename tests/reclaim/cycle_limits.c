// The cycle collector with much to do, with no memory, and with programs that are wrong.
#include "cycle_nodes.h"

#include <errno.h>
#include <sys/resource.h>

enum { MILLION = 1000000, MANY = 100000 };

static void *free_long_structures(void *unused) {
    moat_collector *collector = new_collector(0);
    moat_object_release(new_chain(collector, &node_type, MILLION));
    struct node *ring = new_ring(collector, &node_type, MILLION);
    REQUIRE(moat_collector_collect(collector) == 0 && moat_collector_count(collector) == MILLION);
    moat_object_release(ring);
    require_all_collected(collector);
    return unused;
}

MOAT_SCENARIO(a_million_objects_in_a_row_need_no_stack) {
    join_thread(start_thread_with_stack(free_long_structures, NULL, 128 * KIB));
}

// The chain is of a type that takes no part, so it dies by its counts inside the slices.
MOAT_SCENARIO(the_shortest_slice_calls_one_function_of_one_object) {
    moat_object_type opaque = node_type;
    opaque.traverse = NULL;
    moat_collector *collector = new_collector(MOAT_TRUST_TOUCHES);
    struct node *ring = new_ring(collector, &node_type, MANY);
    ring->edges[1] = new_chain(collector, &opaque, MANY);
    moat_object_release(ring);
    for (int result = EAGAIN; result != 0;) {
        moat_object_release(new_node(collector, &opaque));
        REQUIRE_AT_MOST(calls.deallocate, 2); // a release does not take over the slices' work
        calls = (struct calls){0};
        result = moat_collector_step(collector, 0);
        REQUIRE(calls.traverse + calls.unlink <= 1 && (result == 0 || result == EAGAIN));
    }
    require_all_collected(collector);
}

MOAT_SCENARIO(the_tables_are_given_back_after_a_round) {
    moat_collector *collector = new_collector(0);
    struct node *ring = new_ring(collector, &node_type, MANY);
    size_t before = mapped_bytes();
    REQUIRE_EQUAL(moat_collector_step(collector, UINT64_MAX - 1), 0);
    REQUIRE(calls.traverse == MANY && mapped_bytes() == before);
    moat_object_release(ring);
    require_all_collected(collector);
}

MOAT_SCENARIO(without_memory_small_cycles_go_and_large_ones_wait) {
    moat_collector *collector = new_collector(0);
    for (size_t ring = 0; ring < MANY / 5; ring++) {
        moat_object_release(new_ring(collector, &node_type, 5));
    }
    moat_object_release(new_ring(collector, &node_type, MANY));
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_AS, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){0, before.rlim_max}) == 0);
    if (moat_collector_create(0) != NULL) {
        skip_because("the limit on address space has no effect here");
    }
    REQUIRE_EQUAL(errno, ENOMEM);
    for (size_t attempt = 0; attempt < 100; attempt++) {
        REQUIRE_EQUAL(moat_collector_collect(collector), ENOMEM);
    }
    REQUIRE_EQUAL(moat_collector_count(collector), MANY);
    REQUIRE(setrlimit(RLIMIT_AS, &before) == 0);
    require_all_collected(collector);
}

MOAT_SCENARIO(a_count_that_would_overflow_pins_the_object) {
    moat_collector *collector = new_collector(0);
    struct node *ring = new_ring(collector, &node_type, 2);
    ring->header.count = UINT32_MAX - 1; // instead of four billion calls
    for (size_t turn = 0; turn < 3; turn++) {
        moat_object_retain(ring);
    }
    moat_object_release(ring);
    REQUIRE_EQUAL(ring->header.count, UINT32_MAX);
    REQUIRE(moat_collector_collect(collector) == 0 && calls.unlink == 0);
}

static void traverse_twice(const void *object, moat_edge_visitor *visit, void *context) {
    traverse_node(object, visit, context);
    traverse_node(object, visit, context);
}

// The first node has two references, and seems to have both from the ring. The second gives it
// away.
MOAT_SCENARIO(a_traverse_that_reports_too_much_frees_nothing) {
    moat_object_type type = node_type;
    type.name = "liar";
    type.traverse = traverse_twice;
    moat_collector *collector = new_collector(0);
    struct node *alone = new_ring(collector, &type, 1);
    struct node *ring = new_ring(collector, &type, 2);
    expect_report("moat: collection abandoned: traverse reports more references to one liar than "
                  "its count of 1, the last from a liar");
    REQUIRE(moat_collector_collect(collector) == EINVAL && calls.unlink == 0);
    REQUIRE_EQUAL(moat_collector_collect(collector), 0);

    moat_object_touch(ring);
    expect_report("moat: collection abandoned");
    int result = EAGAIN;
    while (result == EAGAIN) {
        result = moat_collector_step(collector, 0);
    }
    REQUIRE(result == EINVAL && calls.unlink == 0);

    type.traverse = traverse_node;
    moat_object_release(alone);
    moat_object_release(ring);
    require_all_collected(collector);
}

static void unlink_nothing(void *object) {
    (void)object;
}

MOAT_SCENARIO(an_unlink_that_keeps_references_only_leaks) {
    moat_object_type stubborn = node_type;
    stubborn.unlink = unlink_nothing;
    stubborn.destroy = unlink_node;
    moat_collector *collector = new_collector(0);
    struct node *ring = new_ring(collector, &stubborn, 3);
    moat_object_release(ring);
    step_to_the_end(collector);
    REQUIRE_EQUAL(moat_collector_count(collector), 3);

    struct node *breakable = new_node(collector, &node_type); // one in the cycle is enough
    breakable->edges[0] = ring->edges[0];
    ring->edges[0] = breakable;
    require_all_collected(collector);
}

static void destroy_and_release(void *object) {
    moat_object_release(object);
}

MOAT_SCENARIO(bad_arguments_are_refused) {
    REQUIRE(moat_collector_create(2) == NULL && errno == EINVAL);
    REQUIRE(moat_collector_collect(NULL) == EINVAL && moat_collector_step(NULL, 0) == EINVAL);
    REQUIRE(moat_object_retain(NULL) == NULL && moat_object_try_retain(NULL) == NULL);

    moat_collector *collector = new_collector(0);
    struct node node = {0};
    moat_object_type type = node_type;
    REQUIRE_EQUAL(moat_object_init(&node, &type, NULL), EINVAL);
    REQUIRE_EQUAL(moat_object_init(&node, NULL, collector), EINVAL);
    REQUIRE_EQUAL(moat_object_init(NULL, &type, collector), EINVAL);
    type.size = 0;
    REQUIRE_EQUAL(moat_object_init(&node, &type, collector), EINVAL);
    type = (moat_object_type){.size = sizeof type, .traverse = traverse_node};
    REQUIRE_EQUAL(moat_object_init(&node, &type, collector), EINVAL);

    type = (moat_object_type){.size = sizeof type, .destroy = destroy_and_release};
    expect_report("moat: moat_object_release() ignored: the count of this object is 0 already");
    moat_object_release(new_node(collector, &type));
    require_all_collected(collector);
}
