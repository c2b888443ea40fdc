// The parts of the child's executable.
#ifndef MOAT_GUEST_CHILD_H
#define MOAT_GUEST_CHILD_H

#include "mailbox.h"

#pragma GCC visibility push(hidden)

// start.c
extern struct mailbox *moat_mailbox;
__attribute__((noreturn)) void moat_refuse_to_start(const char *step);
__attribute__((noreturn)) void moat_end_with(enum message message, uint64_t word);

// confine.c
void moat_confine(void);

// heap.c
void moat_heap_start(char *start, size_t bytes);

// statics.c
uint64_t moat_copy_static(char *to, const char *from, size_t bytes);

#pragma GCC visibility pop

#endif
