// A report for programs. Only the stacks have no bound on their size, so they come last.
#include "os/program_name.h"
#include "os/task.h"
#include "report/form.h"

#include <string.h>

#if defined(__x86_64__)
#define ARCHITECTURE "x86_64"
#else
#define ARCHITECTURE "aarch64"
#endif

enum { ENDING_BYTES = 192 };

static void add_key(struct text *text, const char *key) {
    text_add(text, text->bytes[text->length - 1] == '{' ? "\"" : ",\"");
    text_add(text, key);
    text_add(text, "\":");
}

// Leaves the field out if `string` is NULL or empty.
static void add_string(struct text *text, const char *key, const char *string, size_t limit) {
    if (string != NULL && string[0] != '\0') {
        add_key(text, key);
        text_add_json(text, string, limit);
    }
}

static void add_word(struct text *text, const char *key, const char *word) {
    add_string(text, key, word, PROGRAM_NAME_BYTES);
}

static void add_number(struct text *text, const char *key, size_t number) {
    add_key(text, key);
    text_add_number(text, number);
}

static void add_address(struct text *text, const char *key, uintptr_t address) {
    add_key(text, key);
    text_add(text, "\"");
    text_add_address(text, address);
    text_add(text, "\"");
}

static void add_bytes(struct text *text, const char *key, const uint8_t *bytes, size_t count) {
    add_key(text, key);
    text_add(text, "\"");
    for (size_t index = 0; index < count; index++) {
        text_add_digits(text, bytes[index], 16, 2);
    }
    text_add(text, "\"");
}

// Leaves the object open, because only the next entry tells whether this one was inlined.
static void add_entry(struct text *text, const struct entry *entry) {
    static const char keys[][16] = {"stack", "allocated_at", "freed_at", "holder_at"};
    const struct image *image = entry->frame.image;
    if (entry->index == 0) {
        add_key(text, keys[entry->role]);
        text_add(text, "[{");
    } else {
        text_add(text, entry->shares_address ? ",\"inlined\":true},{" : "},{");
    }
    add_string(text, "function", entry->source->function, NAME_BYTES);
    add_string(text, "file", entry->source->file, NAME_BYTES);
    if (entry->source->line != 0) {
        add_number(text, "line", entry->source->line);
    }
    add_string(text, "module", image != NULL ? image->path : NULL, NAME_BYTES);
    add_number(text, "offset", entry->frame.offset);
    if (image != NULL && image->build_id_bytes != 0) {
        add_bytes(text, "build_id", image->build_id, image->build_id_bytes);
    }
}

static void add_holder(struct text *text, const struct report *report) {
    static const char places[][12] = {"block", "global", "stack", "register", "mapping"};
    const struct holder *holder = &report->violation.block.holder;
    add_key(text, "holder");
    text_add(text, "{");
    add_word(text, "place", places[holder->place]);
    if (!report->withholds_addresses && holder->place != MOAT_IN_REGISTER) {
        add_address(text, "address", (uintptr_t)holder->address);
    }
    if (holder->block != NULL) {
        add_number(text, "block_size", holder->block_size);
        add_number(text, "offset", (size_t)(holder->address - holder->block));
    }
    text_add(text, "}");
}

static void add_excerpt(struct text *text, const char *key, struct excerpt excerpt) {
    if (excerpt.count != 0) {
        add_key(text, key);
        text_add(text, "{");
        add_address(text, "address", excerpt.address);
        add_bytes(text, "bytes", excerpt.bytes, min_size(excerpt.count, EXCERPT_BYTES));
        text_add(text, "}");
    }
}

static void add_fault(struct text *text, const struct fault *fault) {
    const char *signal = sigabbrev_np(fault->signal);
    add_key(text, "fault");
    text_add(text, "{\"signal\":\"SIG");
    text_add(text, signal != NULL ? signal : "");
    text_add(text, "\"");
    add_word(text, "mapping", fault->mapping);
    add_word(text, "architecture", ARCHITECTURE);
    add_key(text, "registers");
    text_add(text, "{");
    for (size_t index = 0; index < fault->register_count; index++) {
        add_address(text, fault->registers[index].name, fault->registers[index].value);
    }
    text_add(text, "}");
    add_excerpt(text, "code", fault->code);
    add_excerpt(text, "memory", fault->memory);
    text_add(text, "}");
}

static void add_origin(struct text *text, const struct report *report) {
    text_add(text, "{\"version\":1,\"time\":\"");
    add_time(text);
    text_add(text, "\"");
    add_word(text, "program", program_name());
    add_number(text, "pid", task_process_id());
    add_number(text, "thread", report->thread);
    text_add(text, ",\"id\":\"");
    text_add_digits(text, report->id, 16, 16);
    text_add(text, "\"");
    add_number(text, "count", report->count);
    if (report->untracked != 0) {
        add_number(text, "untracked", report->untracked);
    }
}

static void add_addresses(struct text *text, const struct violation *violation) {
    if (violation->pointer != NULL || violation->mistake < OTHER_FAULT) {
        add_address(text, "address", (uintptr_t)violation->pointer);
    }
    if (violation->block.start != NULL) {
        add_address(text, "block", (uintptr_t)violation->block.start);
    }
}

static void add_subject(struct text *text, const struct report *report) {
    const struct violation *violation = &report->violation;
    add_word(text, "function", violation->call.function);
    add_word(text, "access", access_name(violation->access));
    if (violation->accessed != 0) {
        add_number(text, "accessed", violation->accessed);
    }
    if (!report->withholds_addresses) {
        add_addresses(text, violation);
    }
    if (violation->block.start != NULL && violation->block.size != SIZE_UNKNOWN) {
        add_number(text, "block_size", violation->block.size);
    }
    if (violation->block.home != HOME_HEAP) {
        add_word(text, "storage", violation->block.home == HOME_STACK ? "stack" : "global");
    }
    add_word(text, "heap", violation->block.heap);
}

void add_json_report(struct text *text, const struct report *report, enum detail detail) {
    add_origin(text, report);
    add_word(text, "kind", kind_name(report->violation.mistake));
    add_word(text, "action", action_name(report->action));
    add_string(text, "message", report->sentence, SENTENCE_BYTES);
    add_subject(text, report);
    text_add(text, report->violation.mistake == NO_MISTAKE ? ",\"test\":true" : "");
    text_add(text, report->recovered ? ",\"recovered\":true" : "");
    if (detail == DETAIL_FULL && report->violation.fault != NULL) {
        add_fault(text, report->violation.fault);
    }
    if (detail == DETAIL_FULL) {
        add_stacks(text, report, (struct stack_form){add_entry, add_holder, "}]"}, ENDING_BYTES);
    }
    text_add(text, "}\n");
}
