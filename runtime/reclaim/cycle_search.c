#include "reclaim/cycle_search.h"

#include "os/text.h"
#include "reclaim/cycle_object.h"
#include "reclaim/cycle_ring.h"

#include <errno.h>

enum {
    NODE_WORK = 1,
    TRAVERSE_WORK = 8,
    NODES_JUDGED_TOGETHER = 8,
    NAME_BYTES = 100,
};

// One call of traverse.
struct traversal {
    moat_collector *collector;
    moat_object *holder;
    size_t visits;
};

static uint32_t edges_start(const moat_collector *collector, uint32_t index) {
    return index == 0 ? 0 : node_at(collector, index - 1)->edges_end;
}

static uint32_t older_generation(const moat_collector *collector) {
    return OBJECT_SUSPECT_EVEN + OBJECT_SUSPECT_ODD - collector->suspect_state;
}

void cycle_begin_round(moat_collector *collector) {
    if (ring_is_empty(&collector->seeds)) { // a starved round leaves some
        ring_move_all(&collector->seeds, &collector->suspects);
        collector->suspect_state = older_generation(collector);
    }
    bool was_starved = collector->round.is_starved;
    collector->round =
        (struct cycle_round){.phase = PHASE_COPY, .last_spared = NO_NODE, .is_frugal = was_starved};
}

static bool awaits_node(const moat_collector *collector, const moat_object *object) {
    return collector->round.phase == PHASE_COPY &&
           (object->state == OBJECT_QUIET || object->state == older_generation(collector));
}

// For what does not fit into the tables.
static void put_off(moat_collector *collector, moat_object *object) {
    collector->round.is_starved = true;
    cycle_suspect(collector, object);
}

FAST_PATH void add_node(moat_collector *collector, moat_object *object) {
    if (!cycle_table_make_room(&collector->nodes)) {
        put_off(collector, object);
        return;
    }
    uint32_t index = collector->nodes.count++;
    *node_at(collector, index) = (struct cycle_node){.object = object, .outside = object->count};
    object->state = OBJECT_FIRST_NODE + index;
    collector->round.unspared++;
}

static void report_extra_edge(const moat_object *holder, const moat_object *target) {
    char buffer[4 * NAME_BYTES];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "collection abandoned: traverse reports more references to one ");
    text_add_name(&message, type_name_of(target), NAME_BYTES);
    text_add(&message, " than its count of ");
    text_add_number(&message, target->count);
    text_add(&message, ", the last from a ");
    text_add_name(&message, type_name_of(holder), NAME_BYTES);
    print_message(buffer);
}

// Across slices, a reference that moved without notice may have been seen twice. Within one, some
// traverse is wrong, and then no verdict of the round can be trusted.
static SLOW_PATH void refuse_extra_edge(moat_collector *collector, moat_object *holder,
                                        moat_object *target) {
    struct cycle_round *round = &collector->round;
    if (target->state - OBJECT_FIRST_NODE < round->first_fresh) {
        cycle_suspect(collector, target);
        cycle_suspect(collector, holder);
    } else if (round->error == 0) {
        round->error = EINVAL;
        report_extra_edge(holder, target);
    }
}

FAST_PATH void settle_oldest(moat_collector *collector) {
    struct sighting seen = collector->sightings[collector->sightings_settled++ % MOST_SIGHTINGS];
    if (seen.target->owner != owner_mark(collector)) {
        return;
    }
    if (seen.edge == NULL) {
        put_off(collector, seen.target);
        return;
    }
    if (awaits_node(collector, seen.target)) {
        add_node(collector, seen.target);
    }
    if (seen.target->state >= OBJECT_FIRST_NODE) {
        *seen.edge = seen.target->state - OBJECT_FIRST_NODE;
        if (UNLIKELY(node_at(collector, *seen.edge)->outside-- == 0)) {
            refuse_extra_edge(collector, seen.holder, seen.target);
        }
    }
}

void cycle_settle(moat_collector *collector) {
    while (collector->sightings_settled != collector->sightings_made) {
        settle_oldest(collector);
    }
}

// Halfway through its wait, a target has arrived, and can tell which node is needed.
FAST_PATH void prefetch_node(moat_collector *collector) {
    uint32_t halfway = collector->sightings_settled + MOST_SIGHTINGS / 2;
    const moat_object *target = collector->sightings[halfway % MOST_SIGHTINGS].target;
    if (target->owner == owner_mark(collector) && target->state >= OBJECT_FIRST_NODE) {
        __builtin_prefetch(&node_at(collector, target->state - OBJECT_FIRST_NODE)->outside);
    }
}

static void settle_later(moat_collector *collector, struct sighting seen) {
    __builtin_prefetch(seen.target);
    if (collector->sightings_made - collector->sightings_settled == MOST_SIGHTINGS) {
        settle_oldest(collector);
        prefetch_node(collector);
    }
    collector->sightings[collector->sightings_made++ % MOST_SIGHTINGS] = seen;
}

static void add_edge(const void *target, void *context) {
    struct traversal *traversal = context;
    moat_collector *collector = traversal->collector;
    traversal->visits++;
    if (target == NULL) {
        return;
    }
    struct sighting seen = {traversal->holder, (moat_object *)target, NULL};
    if (cycle_table_make_room(&collector->edges)) {
        seen.edge = edge_at(collector, collector->edges.count++);
        *seen.edge = NO_NODE;
    }
    settle_later(collector, seen);
}

static size_t copy_next_node(moat_collector *collector) {
    struct cycle_node *node = NULL;
    moat_object *object = take_next_node(collector, &node);
    struct traversal traversal = {.collector = collector, .holder = object};
    if (object != NULL) {
        object->type->traverse(object, add_edge, &traversal);
    }
    node->edges_end = collector->edges.count;
    return TRAVERSE_WORK + traversal.visits;
}

static void take_seed(moat_collector *collector) {
    moat_object *seed = collector->seeds.next;
    ring_move(&collector->quiet, seed);
    if (awaits_node(collector, seed)) {
        add_node(collector, seed);
    }
}

// Seeds come first, since their order is often that of memory. A frugal round takes one only when
// all that the others lead to is copied, and so finds whole cycles although its tables are small.
static size_t copy_one(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    bool has_nodes = round->cursor < collector->nodes.count;
    bool has_sightings = collector->sightings_settled != collector->sightings_made;
    bool wants_seed = !round->is_frugal || (!has_nodes && !has_sightings);
    bool has_seeds =
        round->phase == PHASE_COPY && !round->is_starved && !ring_is_empty(&collector->seeds);
    if (wants_seed && has_seeds) {
        take_seed(collector);
    } else if (has_nodes) {
        return copy_next_node(collector);
    } else if (has_sightings) {
        settle_oldest(collector);
    } else {
        begin_phase(collector, PHASE_JUDGE);
    }
    return NODE_WORK;
}

size_t cycle_copy(moat_collector *collector, size_t allowance) {
    size_t work = 0;
    do {
        work += copy_one(collector);
    } while (work < allowance && collector->round.phase != PHASE_JUDGE);
    return work;
}

static size_t follow_edges(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    if (round->next_edge == round->edges_end) {
        const struct cycle_node *node = node_at(collector, round->last_spared);
        round->next_edge = edges_start(collector, round->last_spared);
        round->edges_end = node->edges_end;
        round->last_spared = node->below;
    }
    size_t count = min_size(round->edges_end - round->next_edge, WORK_BETWEEN_LOOKS);
    for (size_t done = 0; done < count; done++) {
        uint32_t target = *edge_at(collector, round->next_edge++);
        if (target != NO_NODE) {
            spare_node(collector, target);
        }
    }
    return NODE_WORK + count;
}

static void pass_verdict(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    round->must_not_pause = false;
    if (round->unspared != 0) {
        begin_phase(collector, round->is_doubtful ? PHASE_SIFT : PHASE_UNLINK);
        return;
    }
    if (round->is_starved && round->is_frugal && round->error == 0) {
        round->error = ENOMEM;
    }
    begin_phase(collector, PHASE_SHRINK);
}

size_t cycle_judge(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    bool is_open = round->unspared != 0;
    if (is_open && (round->next_edge != round->edges_end || round->last_spared != NO_NODE)) {
        return follow_edges(collector);
    }
    if (!is_open || round->cursor == collector->nodes.count) {
        pass_verdict(collector);
        return NODE_WORK;
    }
    size_t count = min_size(collector->nodes.count - round->cursor, NODES_JUDGED_TOGETHER);
    for (size_t done = 0; done < count; done++, round->cursor++) {
        if (node_at(collector, round->cursor)->outside != 0 || round->error != 0) {
            spare_node(collector, round->cursor);
        }
    }
    return count * NODE_WORK;
}

static void begin_recopy(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    collector->nodes.count = round->sifted;
    collector->edges.count = 0;
    round->last_spared = NO_NODE; // what those nodes point to will lack an edge
    round->first_fresh = 0;
    round->is_doubtful = false;
    round->must_not_pause = true;
    begin_phase(collector, PHASE_RECOPY);
}

size_t cycle_sift(moat_collector *collector) {
    struct cycle_round *round = &collector->round;
    if (round->cursor == collector->nodes.count) {
        begin_recopy(collector);
        return NODE_WORK;
    }
    struct cycle_node *node = NULL;
    moat_object *object = take_next_node(collector, &node);
    if (object != NULL) {
        node->outside = object->count;
        object->state = OBJECT_FIRST_NODE + round->sifted;
        *node_at(collector, round->sifted++) = *node;
    }
    return NODE_WORK;
}
