// The other threads that a stop knows of, by rising id. For one caller at a time.
#pragma once

#include "inspect/world.h"

#include <sys/types.h>

enum standing {
    THREAD_ABSENT, // not called yet, or ended
    THREAD_CALLED,
    THREAD_HALTED,
    THREAD_INERT,
    STANDING_COUNT,
};

struct member {
    pid_t id;
    enum standing standing;
    struct halted_thread thread; // once it is halted
};

INTERNAL struct roster {
    struct member *members;
    size_t count;
    size_t tally[STANDING_COUNT]; // not kept for THREAD_ABSENT
} roster;

// Adds it as absent if it is new, which moves the others. NULL if there is no memory.
struct member *roster_member(pid_t id);
void roster_set(struct member *member, enum standing standing);
// Keeps only those that were halted, or none, and makes them absent.
void roster_restart(bool keeps_halted);
// Valid until the roster changes.
struct world roster_halted(void);
