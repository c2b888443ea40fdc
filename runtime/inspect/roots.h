// Every place outside the heap where the program may keep a pointer: registers, stacks, global and
// thread-local data, and whatever else it has mapped.
#pragma once

#include "inspect/words.h"

// What lies below a stack pointer is left over from calls that have returned, unless the program
// runs a coroutine on an array in one of its own frames.
enum stacks { STACKS_IN_USE, STACKS_WHOLE };

// For the work of a scan. 0 or an errno value.
int roots_visit(struct word_visitor *visitor, enum stacks stacks);

// A copy of the process would see shared memory change. So before one is made, this saves the words
// there that may be pointers. False if it cannot, or they are too many.
bool roots_save_shared(struct scan *scan);

// glibc keeps the stack of a thread that has ended. This marks the caller's as left over.
void roots_note_thread_end(void);
