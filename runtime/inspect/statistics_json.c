#include "inspect/statistics_json.h"

#include "heap/metadata.h"
#include "inspect/statistics.h"
#include "os/output.h"
#include "os/program_name.h"
#include "report/bugs.h"

#include <errno.h>

enum { BUFFER_BYTES = 16 * 1024, LONGEST_PIECE = 1024 };

struct writer {
    int descriptor;
    int error;
    struct text text;
};

static void flush(struct writer *writer) {
    if (writer->error == 0) {
        writer->error = output_write(writer->descriptor, writer->text.bytes, writer->text.length);
    }
    text_cut(&writer->text, 0);
}

static void add(struct writer *writer, const char *words) {
    if (writer->text.length + LONGEST_PIECE > writer->text.capacity) {
        flush(writer);
    }
    text_add(&writer->text, words);
}

static void add_number(struct writer *writer, const char *before, size_t number) {
    add(writer, before);
    text_add_number(&writer->text, number);
}

static void add_string(struct writer *writer, const char *before, const char *string) {
    add(writer, before);
    text_add_json(&writer->text, string, PROGRAM_NAME_BYTES);
}

// Ends an object that the caller has begun.
static void add_row(struct writer *writer, const struct statistics_row *row) {
    add_number(writer, "\"blocks\":", row->blocks);
    add_number(writer, ",\"used_bytes\":", row->used_bytes);
    add_number(writer, ",\"held_slots\":", row->held_slots);
    add_number(writer, ",\"waiting_slots\":", row->waiting_slots);
    add_number(writer, ",\"total_bytes\":", row->total_bytes);
    add_number(writer, ",\"resident_bytes\":", row->resident_bytes);
    add(writer, "}");
}

static void add_heap(struct writer *writer, size_t index, const struct heap_statistics *heap) {
    add_number(writer, index == 0 ? "{\"id\":" : ",{\"id\":", index);
    add_string(writer, ",\"name\":", index == 0 ? "default" : heap->name);
    add(writer, ",\"classes\":[");
    const char *opening = "{\"slot_size\":";
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        if (heap->rows[class].total_bytes != 0) {
            add_number(writer, opening, size_classes[class].slot_size);
            add(writer, ",");
            add_row(writer, &heap->rows[class]);
            opening = ",{\"slot_size\":";
        }
    }
    add(writer, "],\"large\":{");
    add_row(writer, &heap->rows[ROW_LARGE]);
    add(writer, ",\"free\":{");
    add_row(writer, &heap->rows[ROW_FREE]);
    add(writer, "}");
}

// Zeros too, so that a collector sees the first violation as a rise.
static void add_violations(struct writer *writer) {
    const char *opening = "{\"kind\":";
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        for (unsigned action = 0; action < ACTION_COUNT; action++) {
            add_string(writer, opening, name_of_kind(kind));
            add_string(writer, ",\"action\":", action_name(action));
            add_number(writer, ",\"count\":", bugs_tally(kind, action));
            add(writer, "}");
            opening = ",{\"kind\":";
        }
    }
}

int statistics_write(int descriptor) {
    struct statistics statistics;
    if (!statistics_gather(&statistics)) {
        return ENOMEM;
    }
    char buffer[BUFFER_BYTES];
    struct writer writer = {descriptor, 0, text_in(buffer, sizeof buffer)};
    add_string(&writer, "{\"program\":", program_name());
    add_number(&writer, ",\"metadata_bytes\":", metadata_mapped_bytes());
    add(&writer, ",\"heaps\":[");
    for (size_t index = 0; index < statistics.heap_count; index++) {
        if (statistics.heaps[index].is_live) {
            add_heap(&writer, index, &statistics.heaps[index]);
        }
    }
    add(&writer, "],\"violations\":[");
    add_violations(&writer);
    add(&writer, "]}");
    flush(&writer);
    statistics_release(&statistics);
    return writer.error;
}
