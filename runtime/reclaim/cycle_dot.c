// A collector's graph in Graphviz's language.
#include "os/output.h"
#include "os/text.h"
#include "reclaim/cycle_object.h"
#include "reclaim/cycle_ring.h"

#include <errno.h>

enum {
    NAME_BYTES = 200,
    // A name of ampersands grows fivefold.
    LONGEST_LINE = 5 * NAME_BYTES + 200,
    BUFFER_BYTES = 4096,
};

struct drawing {
    moat_collector *collector;
    const moat_object *holder;
    struct text text;
    int descriptor;
    int error;
};

static void flush(struct drawing *drawing) {
    if (drawing->error == 0) {
        drawing->error =
            output_write_patiently(drawing->descriptor, drawing->text.bytes, drawing->text.length);
    }
    text_cut(&drawing->text, 0);
}

static void add_id(struct text *text, const void *object) {
    text_add(text, "\"");
    text_add_address(text, (uintptr_t)object);
    text_add(text, "\"");
}

static void begin_line(struct drawing *drawing) {
    if (drawing->text.length > BUFFER_BYTES - LONGEST_LINE) {
        flush(drawing);
    }
    text_add(&drawing->text, "  ");
    add_id(&drawing->text, drawing->holder);
}

// In a label, Graphviz gives a meaning to backslashes and to HTML's entities.
static void add_label_text(struct text *text, const char *name) {
    char buffer[NAME_BYTES + 16];
    struct text printable = text_in(buffer, sizeof buffer);
    text_add_name(&printable, name, NAME_BYTES);
    for (const char *byte = buffer; *byte != '\0'; byte++) {
        text_add(text, *byte == '"' || *byte == '\\' ? "\\" : "");
        text_add_byte(text, *byte);
        text_add(text, *byte == '&' ? "amp;" : "");
    }
}

static void draw_edge(const void *address, void *context) {
    struct drawing *drawing = context;
    const moat_object *target = address;
    if (target != NULL && target->owner == owner_mark(drawing->collector)) {
        begin_line(drawing);
        text_add(&drawing->text, " -> ");
        add_id(&drawing->text, target);
        text_add(&drawing->text, ";\n");
    }
}

static void draw_object(struct drawing *drawing, const moat_object *object) {
    drawing->holder = object;
    begin_line(drawing);
    text_add(&drawing->text, " [label=\"");
    add_label_text(&drawing->text, type_name_of(object));
    text_add(&drawing->text, "\\ncount ");
    text_add_number(&drawing->text, object->count);
    text_add(&drawing->text, object->type->traverse != NULL ? "\"];\n" : "\", shape=box];\n");
    if (object->type->traverse != NULL) {
        object->type->traverse(object, draw_edge, drawing);
    }
}

// It keeps no place in the ring, which a traverse that retains and releases would change.
static void draw_ring(struct drawing *drawing, moat_object *head) {
    moat_object waiting;
    ring_clear(&waiting);
    ring_move_all(&waiting, head);
    while (!ring_is_empty(&waiting)) {
        moat_object *object = waiting.next;
        ring_move(head, object);
        draw_object(drawing, object);
    }
}

EXPORT int moat_collector_write_dot(moat_collector *collector, int descriptor) {
    if (collector == NULL) {
        return EINVAL;
    }
    if (collector->is_busy) {
        return EBUSY;
    }
    collector->is_busy = true;
    char buffer[BUFFER_BYTES];
    struct drawing drawing = {
        .collector = collector, .text = text_in(buffer, sizeof buffer), .descriptor = descriptor};
    text_add(&drawing.text, "digraph objects {\n");
    draw_ring(&drawing, &collector->quiet);
    draw_ring(&drawing, &collector->seeds);
    draw_ring(&drawing, &collector->suspects);
    draw_ring(&drawing, &collector->backlog);
    text_add(&drawing.text, "}\n");
    flush(&drawing);
    cycle_leave(collector);
    return drawing.error;
}
