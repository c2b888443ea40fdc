// What the text and the JSON form of a report have in common.
#pragma once

#include "report/report.h"
#include "stack/symbols.h"

// Longer names and excerpts are cut.
enum { NAME_BYTES = 1024, EXCERPT_BYTES = 512 };

// The holder's stack is the one that allocated it, or a global variable as a single frame.
enum role { ROLE_STACK, ROLE_ALLOCATED, ROLE_FREED, ROLE_HOLDER, ROLE_COUNT };

// One entry of a stack. An address has one for each inlined function, and one more.
struct entry {
    enum role role;
    size_t index;
    bool shares_address; // with the entry before it, which was therefore inlined
    struct frame frame;
    const struct source *source;
};

struct stack_form {
    void (*add_entry)(struct text *text, const struct entry *entry);
    void (*add_holder)(struct text *text, const struct report *report); // before its stack
    const char *end; // follows a stack that has any entry
};

// Adds the stacks that are known, and leaves `reserve` bytes free. Where room is short each has a
// share of it, and loses its outer addresses. Each runs from the program's own call to main, or to
// the thread's start routine.
void add_stacks(struct text *text, const struct report *report, struct stack_form form,
                size_t reserve);

// One stack by itself, in the same way.
void add_lone_stack(struct text *text, stack_id id, struct stack_form form);

// The present, in UTC, as RFC 3339 has it.
void add_time(struct text *text);
