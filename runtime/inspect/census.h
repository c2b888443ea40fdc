// Which blocks are live at one instant, and which of them nothing points to.
#pragma once

#include "stack/store.h"

// The values of these two are part of the format of recordings.
enum reach { REACH_REACHABLE, REACH_DIRECT, REACH_INDIRECT, REACH_CYCLE };
enum scope {
    SCOPE_LEAKS,
    SCOPE_SIZES, // also reachable blocks that are large or have a stack; the others are counted
    SCOPE_ALL,
};
