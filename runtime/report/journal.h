// Writes reports, and keeps the latest of each bug, so that its count can be given at exit.
#pragma once

#include "report/bugs.h"
#include "report/report.h"

// These change errno.

// Adds the sentence and the thread to `report`.
void journal_write(struct report *report, const struct bug *bug);
// Writes a report that is about nothing and counts for nothing. False if reports go nowhere.
bool journal_write_test(void);
// Reports each bug that has happened since its last report.
void journal_flush(void);

// Whether the kept reports start there.
bool journal_starts_at(uintptr_t address);

// With only one thread.
void journal_forget(void);
