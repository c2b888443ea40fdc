// Where the last sweep found a pointer to each freed block that it could not release.
// Everything here needs the window's lock.
#pragma once

#include "moat.h"
#include "os/base.h"

enum { MOST_DANGLERS = 65536 };

struct dangler {
    uintptr_t target; // the slot or run, from its start to its end
    uintptr_t target_end;
    uintptr_t address; // of the pointer
    moat_place place;
};

void danglers_replace(const struct dangler *danglers, size_t count);
// NULL if none is known.
const struct dangler *dangler_of(const void *address);
// This alone needs no lock.
bool danglers_exist(void);
