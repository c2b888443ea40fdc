// Runs rounds in slices, and frees what they condemn.
#include "os/clock.h"
#include "reclaim/cycle_object.h"
#include "reclaim/cycle_ring.h"
#include "reclaim/cycle_search.h"

#include <errno.h>

#define NO_DEADLINE UINT64_MAX

enum {
    // A destructor or a system call may take any time, so the clock is read after each.
    UNKNOWN_WORK = WORK_BETWEEN_LOOKS,
    // Destructors may make new garbage for ever. One call gives up after so many rounds that leave
    // no fewer objects than it has seen before.
    MOST_FUTILE_ROUNDS = 8,
    // As long as a short slab. Each stretch has several piles, which are fetched side by side.
    STRETCH_BYTES = 64 * KIB,
    LANES = 32,
    PILE_NODES = 64, // so that a small round has few piles
};

// The unlinked are sorted into piles by address, and freed pile by pile. In the order of the graph,
// no slab would empty until the end, and one free would then have to give back the whole heap.
static void clear_piles(moat_collector *collector) {
    size_t count =
        clamp_size(next_power_of_two(collector->round.unspared / PILE_NODES), LANES, MOST_PILES);
    collector->round.pile_count = (uint32_t)count;
    for (size_t pile = 0; pile < count; pile++) {
        collector->piles[pile] = NO_NODE;
    }
}

// All the condemned are unlinked before any is freed, so unlink may look at its neighbours.
static size_t unlink_next(moat_collector *collector) {
    uint32_t index = collector->round.cursor;
    if (index == 0) {
        clear_piles(collector);
    }
    if (index == collector->nodes.count) {
        begin_phase(collector, PHASE_FREE);
        return 1;
    }
    struct cycle_node *node = NULL;
    moat_object *object = take_next_node(collector, &node);
    if (object == NULL) {
        return 1;
    }
    size_t stretch = (uintptr_t)object / STRETCH_BYTES;
    size_t pile = (stretch * LANES + index % LANES) & (collector->round.pile_count - 1);
    node->below = collector->piles[pile];
    collector->piles[pile] = index;
    object->type->unlink(object);
    return UNKNOWN_WORK;
}

// From the piles of the present stretch in turn. NULL once they are all empty.
static const struct cycle_node *take_from_piles(moat_collector *collector) {
    uint32_t *tops = &collector->piles[collector->round.cursor];
    for (size_t tries = 0; tries < LANES; tries++) {
        uint32_t lane = collector->round.turn++ % LANES;
        uint32_t coming = tops[(lane + LANES / 2) % LANES];
        if (coming != NO_NODE) {
            prefetch_object(node_at(collector, coming));
        }
        if (tops[lane] != NO_NODE) {
            const struct cycle_node *node = node_at(collector, tops[lane]);
            tops[lane] = node->below;
            __builtin_prefetch(node->below != NO_NODE ? node_at(collector, node->below) : node);
            return node;
        }
    }
    return NULL;
}

static size_t free_next(moat_collector *collector) {
    const struct cycle_node *node = take_from_piles(collector);
    if (node == NULL) {
        collector->round.cursor += LANES;
        if (collector->round.cursor == collector->round.pile_count) {
            begin_phase(collector, PHASE_SHRINK);
        }
        return 1;
    }
    moat_object *object = node->object;
    if (object->count == 0) {
        cycle_destroy(collector, object);
        return UNKNOWN_WORK;
    }
    // Unless it was resurrected, an unlink has kept a reference, and would only do so again.
    object->state = OBJECT_QUIET;
    if (node->edges_end == WANTED) {
        cycle_suspect(collector, object);
    }
    return 1;
}

// The first chunks stay, so that small cycles are found when memory has run out.
static size_t shrink_tables(moat_collector *collector) {
    if (!cycle_table_shrink(&collector->nodes) && !cycle_table_shrink(&collector->edges)) {
        begin_phase(collector, PHASE_IDLE);
    }
    return UNKNOWN_WORK;
}

static size_t take_step(moat_collector *collector, size_t allowance) {
    if (!ring_is_empty(&collector->backlog)) {
        cycle_destroy(collector, collector->backlog.next);
        return UNKNOWN_WORK;
    }
    switch (collector->round.phase) {
    case PHASE_COPY:
    case PHASE_RECOPY:
        return cycle_copy(collector, allowance);
    case PHASE_JUDGE:
        return cycle_judge(collector);
    case PHASE_SIFT:
        return cycle_sift(collector);
    case PHASE_UNLINK:
        return unlink_next(collector);
    case PHASE_FREE:
        return free_next(collector);
    case PHASE_IDLE:
    case PHASE_SHRINK:
        break;
    }
    return shrink_tables(collector);
}

// The backlog is empty then, since it comes before any step of a round.
static bool is_between_rounds(const moat_collector *collector) {
    return collector->round.phase == PHASE_IDLE;
}

static bool has_suspects(const moat_collector *collector) {
    return !ring_is_empty(&collector->suspects) || !ring_is_empty(&collector->seeds);
}

// If a destructor has destroyed the collector, no other slice will come.
static bool must_stop(const moat_collector *collector, uint64_t deadline) {
    return deadline != NO_DEADLINE && !collector->is_abandoned && clock_nanoseconds() >= deadline;
}

// Begins a round or goes on with it, for one step at least. Returns whether it has ended.
static bool run_round(moat_collector *collector, uint64_t deadline) {
    if (is_between_rounds(collector)) {
        cycle_begin_round(collector);
    }
    size_t work = WORK_BETWEEN_LOOKS;
    for (;;) {
        work += take_step(collector, excess_over(WORK_BETWEEN_LOOKS, work));
        if (is_between_rounds(collector)) {
            return true;
        }
        if (work >= WORK_BETWEEN_LOOKS && !collector->round.must_not_pause) {
            if (must_stop(collector, deadline)) {
                cycle_settle(collector);
                return false;
            }
            work = 0;
        }
    }
}

static int run_rounds(moat_collector *collector, uint64_t deadline) {
    size_t fewest = collector->population;
    size_t futile_rounds = 0;
    if (is_between_rounds(collector) && !has_suspects(collector)) {
        return 0;
    }
    while (run_round(collector, deadline)) {
        if (collector->round.error != 0 || !has_suspects(collector)) {
            return collector->round.error;
        }
        futile_rounds += collector->population >= fewest;
        fewest = min_size(fewest, collector->population);
        if (futile_rounds == MOST_FUTILE_ROUNDS || must_stop(collector, deadline)) {
            break;
        }
    }
    return EAGAIN;
}

static int run_slice(moat_collector *collector, uint64_t deadline) {
    if (collector == NULL) {
        return EINVAL;
    }
    if (collector->is_busy) {
        return EBUSY;
    }
    collector->is_busy = true;
    collector->is_collecting = true;
    collector->round.is_doubtful = !collector->trusts_touches;
    collector->round.first_fresh = collector->nodes.count;
    int result = run_rounds(collector, deadline);
    collector->is_collecting = false;
    cycle_leave(collector);
    return result;
}

EXPORT int moat_collector_collect(moat_collector *collector) {
    return run_slice(collector, NO_DEADLINE);
}

EXPORT int moat_collector_step(moat_collector *collector, uint64_t nanoseconds) {
    uint64_t now = clock_nanoseconds();
    return run_slice(collector, nanoseconds < NO_DEADLINE - now ? now + nanoseconds : NO_DEADLINE);
}

EXPORT moat_collector *moat_collector_create(unsigned flags) {
    if ((flags & ~MOAT_TRUST_TOUCHES) != 0) {
        errno = EINVAL;
        return NULL;
    }
    moat_collector *collector = cycle_map(sizeof *collector);
    if (collector == NULL) {
        errno = ENOMEM;
        return NULL;
    }
    collector->suspect_state = OBJECT_SUSPECT_EVEN;
    collector->trusts_touches = (flags & MOAT_TRUST_TOUCHES) != 0;
    ring_clear(&collector->quiet);
    ring_clear(&collector->suspects);
    ring_clear(&collector->seeds);
    ring_clear(&collector->dying);
    ring_clear(&collector->backlog);
    bool has_nodes = cycle_table_open(&collector->nodes, sizeof(struct cycle_node));
    bool has_edges = cycle_table_open(&collector->edges, sizeof(uint32_t));
    if (!has_nodes || !has_edges) {
        moat_collector_destroy(collector);
        errno = ENOMEM;
        return NULL;
    }
    return collector;
}

EXPORT void moat_collector_destroy(moat_collector *collector) {
    if (collector == NULL) {
        return;
    }
    moat_collector_suspect_all(collector);
    if (collector->is_busy) {
        collector->is_abandoned = true;
        return;
    }
    moat_collector_collect(collector);
    collector->is_abandoned = true;
    cycle_leave(collector);
}

// They keep their states, which say only whether touching them has anything to do.
EXPORT void moat_collector_suspect_all(moat_collector *collector) {
    if (collector != NULL) {
        ring_move_all(&collector->suspects, &collector->quiet);
    }
}

EXPORT size_t moat_collector_count(const moat_collector *collector) {
    return collector != NULL ? collector->population : 0;
}
