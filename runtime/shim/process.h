// The life of the process: start-up and options.
#pragma once

#include "heap/private.h"

// Starts Moat if a call has come before its constructor.
void process_ensure_started(void);

// As the loader exits when it cannot start a program.
enum { STATUS_CANNOT_START = 127 };

// Makes the shadow, unless that is done, or ends the process.
void process_admit_checked_code(void);

// In a fork child, with no lock held.
void process_resume_in_child(void);

// Moat's own threads start anew, with the caller's capabilities.
void process_renew_threads(void);

// 0, or EINVAL after naming each bad entry; or why control=on could not be carried out.
int process_set_options(const char *text);
int process_set_heap_options(struct moat_heap *heap, const char *text);

// The default heap's options and then `text`, for a new private heap. Names each bad entry.
bool process_derive_options(struct options *options, const char *text);
