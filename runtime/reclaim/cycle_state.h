// What a cycle collector knows.
//
// A **round** copies the graph that its suspects lead to: a **node** for each object, and an
// **edge** for each reference. Trial deletion then runs on the copy, which the program cannot
// change. An object with more references than edges is **spared**, and so is all that it leads to.
// What still has a node after that is **condemned**.
//
// The copy is made over many slices, and yet what it condemns is garbage:
//
// - An object that is retained, released or touched loses its node at once, and is spared.
// - So each condemned object kept its count, and as many edges came to it from condemned objects.
// - None of those references came in during the round, or its holder or target had been touched.
// - So all of them were there at one time, and no other existed.
//
// A reference that moves out of an object therefore needs no notice. The third line holds only if
// the program has promised its touches. Otherwise a round that was interrupted copies the seeming
// garbage again and judges it afresh, without a pause: no search that pauses can tell a ring from a
// chain whose gap moves.
//
// Only the thread that is using the collector reads or writes any of this.
#pragma once

#include "moat/cycles.h"
#include "reclaim/cycle_table.h"

// moat_object.state
enum {
    OBJECT_QUIET,
    OBJECT_LEAF, // of a type without traverse
    // Suspects of two generations. A round takes in only the older, so the program cannot prolong
    // it.
    OBJECT_SUSPECT_EVEN,
    OBJECT_SUSPECT_ODD,
    OBJECT_DYING,      // its count has been 0, and it waits for destroy or is in it
    OBJECT_FIRST_NODE, // plus the index of its node
};

#define PINNED_COUNT UINT32_MAX
#define NO_NODE UINT32_MAX
#define WANTED UINT32_MAX

enum {
    MOST_SIGHTINGS = 16,
    MOST_PILES = 4096,
};

struct cycle_node {
    // NULL once it is spared.
    moat_object *object;
    // Its edges start where those of the node before it end. Once it is condemned they are of no
    // use, and this becomes WANTED if the object is retained or touched.
    uint32_t edges_end;
    union {
        // Its count, less the edges that come to it.
        uint32_t outside;
        // Later, the next in the stack of spared nodes, or in its pile of unlinked ones.
        uint32_t below;
    };
};

// A reference that traverse has reported. It waits while its target is fetched into the cache.
struct sighting {
    moat_object *holder;
    moat_object *target;
    uint32_t *edge; // NULL if there was no room
};

enum cycle_phase {
    PHASE_IDLE,
    PHASE_COPY,
    PHASE_JUDGE,
    PHASE_SIFT, // moves the seeming garbage to the start of the table
    PHASE_RECOPY,
    PHASE_UNLINK, // from here on, an object with a node is condemned
    PHASE_FREE,
    PHASE_SHRINK,
};

struct cycle_round {
    enum cycle_phase phase;
    uint32_t cursor;      // the node, or pile, that the phase takes next
    uint32_t unspared;    // nodes that have their object
    uint32_t last_spared; // the top of the stack, or NO_NODE
    uint32_t next_edge;   // these two: what is left to follow of one spared node's edges
    uint32_t edges_end;
    uint32_t pile_count;  // a power of two
    uint32_t turn;        // among the piles that are being freed
    uint32_t sifted;      // nodes that the sift has kept
    uint32_t first_fresh; // from this node on, every edge to it was seen in the present slice
    bool is_doubtful;     // references may have moved without notice since the copy began
    bool must_not_pause;
    bool is_starved; // a table could not grow
    bool is_frugal;  // the round before was starved
    int error;       // for the caller, once the round is over
};

struct moat_collector {
    uint32_t suspect_state; // that of the younger generation
    bool trusts_touches;
    bool is_busy;       // one of its types' functions may be running
    bool is_collecting; // implies is_busy
    bool is_abandoned;  // destroyed, but some objects remain
    size_t population;
    // The heads of rings. Each object is in one, unless it is in destroy.
    moat_object quiet;
    moat_object suspects; // the younger generation
    moat_object seeds;    // the older
    moat_object dying;    // for the outermost release to destroy
    moat_object backlog;  // for slices to destroy
    struct cycle_round round;
    struct cycle_table nodes;
    struct cycle_table edges; // each the index of its target's node, or NO_NODE
    uint32_t sightings_made;  // these two are equal between slices, and may wrap
    uint32_t sightings_settled;
    struct sighting sightings[MOST_SIGHTINGS];
    uint32_t piles[MOST_PILES]; // the top node of each, or NO_NODE
};

// An object's owner is odd, so that no other struct that starts with a collector looks like one.
static inline void *owner_mark(moat_collector *collector) {
    return (char *)collector + 1;
}

static inline moat_collector *collector_of(const moat_object *object) {
    return (moat_collector *)((char *)object->owner - 1);
}

static inline const char *type_name_of(const moat_object *object) {
    return object->type->name != NULL ? object->type->name : "object";
}

static inline struct cycle_node *node_at(const moat_collector *collector, uint32_t index) {
    return cycle_table_at(&collector->nodes, index, sizeof(struct cycle_node));
}

static inline uint32_t *edge_at(const moat_collector *collector, uint32_t index) {
    return cycle_table_at(&collector->edges, index, sizeof(uint32_t));
}

// The header, and what follows it. Always inlined, or gcc drops the call as having no effect.
FAST_PATH void prefetch_object(const struct cycle_node *node) {
    if (node->object != NULL) {
        __builtin_prefetch(node->object);
        __builtin_prefetch(node->object + 1);
    }
}

// The object of the node that a phase takes next, which may be NULL.
static inline moat_object *take_next_node(moat_collector *collector, struct cycle_node **node) {
    enum { LOOK_AHEAD = 32 }; // nodes are in the order of the graph, and objects are not
    uint32_t index = collector->round.cursor++;
    if (index + LOOK_AHEAD < collector->nodes.count) {
        prefetch_object(node_at(collector, index + LOOK_AHEAD));
    }
    *node = node_at(collector, index);
    return (*node)->object;
}

static inline void begin_phase(moat_collector *collector, enum cycle_phase phase) {
    collector->round.phase = phase;
    collector->round.cursor = 0;
}

// Takes the node's object away, unless that is done, and leaves its edges to be followed.
static inline void spare_node(moat_collector *collector, uint32_t index) {
    struct cycle_node *node = node_at(collector, index);
    if (node->object != NULL) {
        node->object->state = OBJECT_QUIET;
        node->object = NULL;
        node->below = collector->round.last_spared;
        collector->round.last_spared = index;
        collector->round.unspared--;
    }
}
