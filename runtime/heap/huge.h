// Whether huge pages are worth asking for just now.
//
// One huge fault is usually ten times quicker than the small ones that it replaces. But it can be
// ten times slower, when the kernel must compact memory first or a hypervisor must supply it. So
// the faults are timed, and after a slow one the heap does without until it has grown well.
#pragma once

#include "os/base.h"

bool huge_pages_pay(void);

// Faults in the huge page around `address`, which holds zeros and is the caller's.
void huge_page_touch(char *address);

// Counts memory that would have had huge pages, had they paid.
void huge_pages_note_missed(size_t units);
