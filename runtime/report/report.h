// What one report says, and its two forms.
#pragma once

#include "os/text.h"
#include "report/violation.h"

enum { SENTENCE_BYTES = 384, PROGRAM_NAME_BYTES = 64 };

// Complete in itself, so that it can be written again at exit.
struct report {
    struct violation violation; // whose `fault` is NULL in a report that is kept
    moat_action action;
    bool recovered; // moat_try returns
    bool withholds_addresses;
    uint64_t id;
    uint64_t count;
    uint64_t untracked; // if the table of bugs is full, how many violations found no place in it
    size_t thread;
    char sentence[SENTENCE_BYTES];
    struct stack stack;
};

// That of a test report, which is about no violation.
#define NO_MISTAKE ((enum mistake)(OTHER_FAULT + 1))

enum kind {
    KIND_OVERFLOW,
    KIND_USE_AFTER_FREE,
    KIND_DOUBLE_FREE,
    KIND_INVALID_FREE,
    KIND_SIZE_MISMATCH,
    KIND_NULL_POINTER,
    KIND_CORRUPTION,
    KIND_FAULT,
    KIND_COUNT
};
enum { ACTION_COUNT = MOAT_CONTINUED + 1 };

enum kind kind_of(enum mistake mistake);
const char *name_of_kind(enum kind kind);
const char *kind_name(enum mistake mistake);
const char *action_name(moat_action action);
// NULL for ACCESS_NONE.
const char *access_name(enum access access);

// What happened, as the first line says it after the kind and the action.
void add_sentence(struct text *text, const struct violation *violation);

// Each adds a report and its last newline. `text` must have BRIEF_BYTES to spare. A full report
// needs the workspace and 7 KiB, and leaves out the outer frames that do not fit.
enum { BRIEF_BYTES = 2304 };
enum detail { DETAIL_BRIEF, DETAIL_FULL };
void add_text_report(struct text *text, const struct report *report, enum detail detail);
void add_json_report(struct text *text, const struct report *report, enum detail detail);
// A line for each frame, each after a newline. It needs the workspace.
void add_text_stack(struct text *text, stack_id id);
