// A report for people.
#include "options/patterns.h"
#include "os/program_name.h"
#include "os/task.h"
#include "report/bugs.h"
#include "report/form.h"

enum { REGISTERS_IN_A_ROW = 4, BYTES_IN_A_ROW = 16 };
// What may follow the stacks: the last lines, and a fault's registers and excerpts.
enum { ENDING_BYTES = 768, FAULT_BYTES = 3584 };

static void add_place(struct text *text, const struct entry *entry) {
    if (entry->source->file != NULL) {
        text_add_name(text, last_part_of(entry->source->file), NAME_BYTES);
        text_add(text, ":");
        text_add_number(text, entry->source->line);
        return;
    }
    if (entry->frame.image != NULL) {
        text_add_name(text, entry->frame.image->path, NAME_BYTES);
        text_add(text, "+");
    }
    text_add_address(text, entry->frame.offset);
}

static void add_entry(struct text *text, const struct entry *entry) {
    static const char openings[][20] = {"\n  at ", "\n  allocated at ", "\n  freed at ",
                                        "\n    at "};
    bool is_inner = entry->index != 0 && entry->role != ROLE_STACK;
    text_add(text, is_inner ? "\n    at " : openings[entry->role]);
    if (entry->source->function == NULL) {
        add_place(text, entry);
        return;
    }
    text_add_name(text, entry->source->function, NAME_BYTES);
    text_add(text, " (");
    add_place(text, entry);
    text_add(text, ")");
}

static void add_holder(struct text *text, const struct report *report) {
    static const char places[][24] = {"a block", "a global variable", "a stack", "a register",
                                      "other mapped memory"};
    const struct holder *holder = &report->violation.block.holder;
    text_add(text, "\n  the last sweep found a pointer to it in ");
    text_add(text, places[holder->place]);
    if (holder->block != NULL) {
        text_add(text, " of ");
        text_add_number(text, holder->block_size);
        text_add(text, " bytes, at offset ");
        text_add_number(text, (size_t)(holder->address - holder->block));
    }
    if (!report->withholds_addresses && holder->place != MOAT_IN_REGISTER) {
        text_add(text, " (");
        text_add_address(text, (uintptr_t)holder->address);
        text_add(text, ")");
    }
    text_add(text, holder->allocated_at != 0 ? ", which was allocated" : "");
}

static const struct stack_form text_form = {add_entry, add_holder, ""};

void add_text_stack(struct text *text, stack_id id) {
    add_lone_stack(text, id, text_form);
}

static void add_registers(struct text *text, const struct fault *fault) {
    text_add(text, fault->register_count != 0 ? "\n  registers:" : "");
    for (size_t index = 0; index < fault->register_count; index++) {
        text_add(text, index % REGISTERS_IN_A_ROW == 0 ? "\n    " : "  ");
        size_t start = text->length;
        text_add(text, fault->registers[index].name);
        text_add(text, &"    "[min_size(text->length - start, 3)]);
        text_add_digits(text, fault->registers[index].value, 16, 16);
    }
}

static void add_excerpt(struct text *text, const char *title, struct excerpt excerpt) {
    text_add(text, excerpt.count != 0 ? title : "");
    for (size_t index = 0; index < min_size(excerpt.count, EXCERPT_BYTES); index++) {
        if (index % BYTES_IN_A_ROW == 0) {
            text_add(text, "\n    ");
            text_add_address(text, excerpt.address + index);
            text_add(text, ":");
        }
        text_add(text, " ");
        text_add_digits(text, excerpt.bytes[index], 16, 2);
    }
}

static void add_ending(struct text *text, const struct report *report) {
    text_add(text, report->recovered ? "\n  moat_try returns, and the program goes on" : "");
    if (report->untracked != 0) {
        text_add(text, "\n  there are more than " MOST_BUGS_TEXT " bugs: the others share one "
                       "report a minute, and their count so far is ");
        text_add_number(text, report->untracked);
    }
    text_add(text, "\n  bug ");
    text_add_digits(text, report->id, 16, 16);
    text_add(text, ", process ");
    text_add_number(text, task_process_id());
    text_add(text, " (");
    text_add_name(text, program_name(), PROGRAM_NAME_BYTES);
    text_add(text, "), thread ");
    text_add_number(text, report->thread);
    text_add(text, ", ");
    add_time(text);
}

void add_text_report(struct text *text, const struct report *report, enum detail detail) {
    const struct fault *fault = report->violation.fault;
    text_add(text, "moat: ");
    text_add(text, kind_name(report->violation.mistake));
    text_add(text, " ");
    text_add(text, action_name(report->action));
    text_add(text, ": ");
    text_add(text, report->sentence);
    if (report->count > 1) {
        text_add(text, " [");
        text_add_number(text, report->count);
        text_add(text, " times]");
    }
    if (detail == DETAIL_FULL) {
        add_stacks(text, report, text_form, ENDING_BYTES + (fault != NULL ? FAULT_BYTES : 0));
    }
    if (detail == DETAIL_FULL && fault != NULL) {
        add_registers(text, fault);
        add_excerpt(text, "\n  code:", fault->code);
        add_excerpt(text, "\n  memory:", fault->memory);
    }
    add_ending(text, report);
    text_add(text, "\n");
}
