// What the process's cgroups, and the system, say about memory. These keep errno, and share a
// buffer: a call that finds another under way learns nothing.
#pragma once

#include "os/base.h"

struct shortage {
    size_t limit; // the lowest of the cgroup and those above it, in bytes; 0 if none is known
    bool is_short;
    uint64_t stalled_microseconds; // for memory, since boot; 0 if that is not known
    bool has_cgroup;               // false if that could not be found out
};

// Reads the limit alone.
struct shortage shortage_limit(void);

// Memory is short if a cgroup has less than a tenth of its limit left, or the system a twentieth of
// its memory, besides cached files that it can drop.
struct shortage shortage_survey(void);

// The same, with `root` put before each path.
struct shortage shortage_survey_under(const char *root, bool with_usage);

// In a fork child.
void shortage_forget_threads(void);
