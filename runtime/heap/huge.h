// Whether huge pages are worth asking for just now.
//
// One huge fault is usually ten times quicker than the small ones that it replaces. But it can be
// far slower: when the kernel must compact memory first, or has handed its free huge pages back to
// a hypervisor. So both kinds are timed, and after a slow one the heap does without until it has
// grown well.
#pragma once

#include "heap/run.h"

bool huge_pages_pay(void);
// For memory with guards in it: the option, but off with a count of guard pages, in a pause, and
// when memory is tight.
size_t huge_pages_in_force(void);

// Faults in the huge page around `address`, which holds zeros and is the caller's.
void huge_page_touch(char *address);
// Faults in fresh pages of ordinary size, which shows what those cost.
void small_pages_populate(void *address, size_t bytes);

// Counts memory that would have had huge pages, had they paid.
void huge_pages_note_missed(size_t units);

// These two need the window's lock, and are for a taken run.

// Whether any of it may lie in a huge page.
bool huge_pages_may_hold(struct run run);
// Call before purging it, or part of it. Breaks up any huge page that it shares with others: the
// kernel would keep all of that allocated, and in its own time fill it again. Drops the lock
// meanwhile.
void huge_pages_split(struct run run);

// A block that malloc has not cleared is nearly always filled in order, from one end. So a long one
// may have huge pages inside it: far enough in that a block which is hardly used reaches none, and
// clear of its guard. Both need the window's lock.

// For the run of a new block of `size` bytes.
void huge_inside_advise(struct run run, size_t size);
// For any taken run, before it is resized or freed. The pages that it has stay as they are.
void huge_inside_withdraw(struct run run);
