// Tells one bug from another, and counts each. Nothing here takes a lock or makes a system call.
#pragma once

#include "report/report.h"

enum { MOST_BUGS = 1024, SECONDS_BETWEEN_REPORTS = 60 };
#define MOST_BUGS_TEXT "1024"

struct bug {
    uint64_t id; // 0 in a free place
    uint64_t count;
    uint64_t next_report; // by clock_seconds; 0 before the first
    uint64_t call_key;    // if the call alone tells this bug, a hash of that call; or 0
};

// Those that come after the table is full share the last place.
INTERNAL struct bug bugs[MOST_BUGS + 1];
#define UNTRACKED_BUGS (&bugs[MOST_BUGS])

// The same in every run. It covers the kind, the function, the access, and the frames down to the
// first one outside libc, the C++ runtime and Moat.
uint64_t bug_id(const struct violation *violation, const struct stack *stack);

// Finds the bug's place, or makes one.
struct bug *bug_find(uint64_t id, const struct violation *violation, const struct stack *stack);
// Finds it without a stack, if the program made the call itself and has made it before. Or NULL.
struct bug *bug_find_quickly(const struct violation *violation);

// Whether the bug is to be reported now. Of several threads that ask at once, only one is told so.
bool bug_take_turn(struct bug *bug);

// Counts a violation whose bug has been found, once its action is settled.
void bugs_add_to_tally(enum mistake mistake, moat_action action);
uint64_t bugs_tally(enum kind kind, moat_action action);

// With only one thread.
void bugs_forget(void);
