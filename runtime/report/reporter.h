// Where reports go and in what form, and the reporter's part in the life of the process.
#pragma once

#include "options/options.h"

// At start-up, and whenever the default heap's options change. One thread at a time.
void reporter_configure(const struct options *options);
// In a fork child, which starts with no violation to its name.
void reporter_forget(void);
// As the process ends, perhaps more than once. Gives the counts that are not reported yet, and
// returns the exit status that is called for. Keeps errno, and is safe in a signal handler.
int reporter_finish(int status);

// For violation.c: the option `suppress`, and a violation that counts for error_exitcode.
size_t reporter_patterns(void);
void reporter_note_violation(void);
// If not, reporter_finish has nothing to do. This touches no thread-local data.
bool reporter_has_seen_violations(void);
