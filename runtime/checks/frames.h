// The stack arrays of the calling thread. All of this is safe in a signal handler.
//
// longjmp, an exception or a switch of stacks ends a function without a word, perhaps in code that
// was not recompiled. So a record may be stale, and counts against the program only after the
// unwinder has found its function's frame in the same place.
#pragma once

#include "checks/object.h"

enum { MOST_STACK_ARRAYS = 4096 }; // at once in a thread; later ones have no record

struct stack_array {
    char *start;
    size_t size;
    const void *frame;
    const void *site; // a return address in its function
    bool is_marked;
};

struct frames {
    struct stack_array *arrays; // outermost frame first
    unsigned count;
    bool is_busy; // a signal handler must keep out
    bool is_given_up;
};

INTERNAL THREAD_LOCAL struct frames frames;

// Gives the thread its table, unless it has one. Whoever calls it must see to frames_end.
void frames_begin(void);
void frames_end(void);

void frames_enter(char *start, size_t size, const void *frame, const void *site);
void frames_leave(const void *low, const void *high, const void *frame);

// The latest record whose array or spare bytes are at `address`, or NULL.
struct stack_array *frames_find(const void *address);
// The record that `object` was made from, or NULL if it has gone.
struct stack_array *frames_record_of(struct object object);
// Whether its function is still running. If not, the record goes.
bool frames_confirm(struct object object);
