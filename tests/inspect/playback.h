// Records into a folder of the test's own, and reads that back as docs/recordings.md says.
#pragma once

#include "support/support.h"

#include <stdint.h>

enum { SNAPSHOT = 1, TRACE, PROFILE };

struct played_call {
    const char *function; // empty without a stack
    size_t depth;
    size_t thread;
    uintptr_t passed;
    uintptr_t result;
    size_t size;
    size_t argument;
    size_t weight;
};

struct playback {
    size_t content;
    size_t pid;
    size_t scope;
    size_t warnings;
    bool has_end;
    size_t padding; // bytes after the last record
    size_t count;
    struct played_call *calls;
};

// The same one for a process and its children. It goes when the first of them exits.
const char *recording_folder(void);
// "record=KIND:FOLDER"
const char *record_option(const char *kind);
void record(const char *kind);
void stop_recording(void);

bool has_recording(pid_t pid, int serial);
struct playback play(pid_t pid, int serial);
// How many calls have asked for this size.
size_t calls_of_size(const struct playback *playback, size_t size);
// No address is handed out while the recording has it live. Gives how many are live at the end.
size_t require_order(const struct playback *playback);
