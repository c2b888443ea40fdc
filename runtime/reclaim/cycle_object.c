#include "reclaim/cycle_object.h"

#include "os/pages.h"
#include "os/text.h"
#include "reclaim/cycle_ring.h"

#include <errno.h>
#include <stdlib.h>

enum { NAME_BYTES = 100 };

// What the first release had. No program's type is shorter.
#define SHORTEST_TYPE (offsetof(moat_object_type, deallocate) + sizeof(void (*)(void *)))

static bool is_condemned(const moat_collector *collector, const moat_object *object) {
    return object->state >= OBJECT_FIRST_NODE && collector->round.phase >= PHASE_UNLINK;
}

static void enlist(moat_collector *collector, moat_object *object) {
    bool is_leaf = object->type->traverse == NULL;
    object->state = is_leaf ? OBJECT_LEAF : collector->suspect_state;
    ring_append(is_leaf ? &collector->quiet : &collector->suspects, object);
}

void cycle_suspect(moat_collector *collector, moat_object *object) {
    uint32_t state = object->state;
    if (state == collector->suspect_state || state == OBJECT_LEAF || state == OBJECT_DYING) {
        return;
    }
    if (is_condemned(collector, object)) {
        node_at(collector, state - OBJECT_FIRST_NODE)->edges_end = WANTED;
        return;
    }
    if (state >= OBJECT_FIRST_NODE) {
        spare_node(collector, state - OBJECT_FIRST_NODE);
    }
    object->state = collector->suspect_state;
    ring_move(&collector->suspects, object);
}

void cycle_destroy(moat_collector *collector, moat_object *object) {
    const moat_object_type *type = object->type;
    void (*destroy)(void *) = type->destroy != NULL ? type->destroy : type->unlink;
    ring_remove(object);
    object->state = OBJECT_DYING;
    if (object->count == 0 && destroy != NULL) {
        destroy(object);
    }
    if (object->count != 0) {
        enlist(collector, object);
        return;
    }
    collector->population--;
    (type->deallocate != NULL ? type->deallocate : free)(object);
}

static void unmap_collector(moat_collector *collector) {
    cycle_table_close(&collector->nodes);
    cycle_table_close(&collector->edges);
    pages_unmap(collector, sizeof *collector);
}

void cycle_leave(moat_collector *collector) {
    while (!ring_is_empty(&collector->dying)) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each leaves the ring before it is freed
        cycle_destroy(collector, collector->dying.next);
    }
    collector->is_busy = false;
    if (collector->is_abandoned && collector->population == 0) {
        unmap_collector(collector);
    }
}

// Only the outermost call destroys anything, so a chain of any length needs no stack.
static void let_die(moat_collector *collector, moat_object *object) {
    if (object->state >= OBJECT_FIRST_NODE) {
        spare_node(collector, object->state - OBJECT_FIRST_NODE);
    }
    object->state = OBJECT_DYING;
    ring_move(collector->is_collecting ? &collector->backlog : &collector->dying, object);
    if (!collector->is_busy) {
        collector->is_busy = true;
        cycle_leave(collector);
    }
}

static SLOW_PATH void report_extra_release(const moat_object *object) {
    char buffer[2 * NAME_BYTES];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "moat_object_release() ignored: the count of this ");
    text_add_name(&message, type_name_of(object), NAME_BYTES);
    text_add(&message, " is 0 already");
    print_message(buffer);
}

EXPORT int moat_object_init(void *object, const moat_object_type *type, moat_collector *collector) {
    if (object == NULL || collector == NULL || type == NULL || type->size < SHORTEST_TYPE ||
        (type->traverse != NULL && type->unlink == NULL)) {
        return EINVAL;
    }
    moat_object *header = object;
    *header = (moat_object){.owner = owner_mark(collector), .count = 1, .type = type};
    enlist(collector, header);
    collector->population++;
    return 0;
}

EXPORT void *moat_object_retain(void *object) {
    moat_object *header = object;
    if (header == NULL || header->count == PINNED_COUNT) {
        return object;
    }
    header->count++;
    if (header->state >= OBJECT_FIRST_NODE) {
        cycle_suspect(collector_of(header), header);
    }
    return object;
}

EXPORT void *moat_object_try_retain(void *object) {
    moat_object *header = object;
    if (header == NULL || header->state == OBJECT_DYING ||
        is_condemned(collector_of(header), header)) {
        return NULL;
    }
    return moat_object_retain(object);
}

EXPORT void moat_object_release(void *object) {
    moat_object *header = object;
    if (header == NULL || header->count == PINNED_COUNT) {
        return;
    }
    if (UNLIKELY(header->count == 0)) {
        report_extra_release(header);
        return;
    }
    moat_collector *collector = collector_of(header);
    header->count--;
    if (header->state == OBJECT_DYING || is_condemned(collector, header)) {
        return; // its turn will come
    }
    if (header->count == 0) {
        let_die(collector, header);
    } else {
        cycle_suspect(collector, header);
    }
}

EXPORT void moat_object_touch(void *object) {
    if (object != NULL) {
        cycle_suspect(collector_of(object), object);
    }
}
