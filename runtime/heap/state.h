// What is known about one slot, in 16 bits that live apart from it.
//
//   bits 0-1   family   which call made the block
//   bit  2     canary   whether one was written, so that options may change while the block lives
//   bits 3-15  slack    slot size - requested size - 1
//
// In a slot that is not live, bits 3-4 say whether it is held or waiting, and the rest how it was
// wiped, if that is to be checked.
//
// A slot is live if any of the three low bits, its "marks", is set.
//
//   AVAILABLE <-> HELD   under the arena's lock, in batches
//   HELD       -> live   by the thread whose cache holds the slot
//   live       -> HELD   by whichever thread frees it, into its own cache
//   HELD      <-> WAITING with quarantine=sweep: by the thread that frees it, and by a sweep
#pragma once

#include "os/base.h"

typedef uint16_t slot_state;

enum family { FAMILY_ANY, FAMILY_MALLOC, FAMILY_NEW, FAMILY_NEW_ARRAY };

enum {
    MARK_FAMILY = 3,
    MARK_CANARY = 4,
    MARKS = MARK_FAMILY | MARK_CANARY,
    MARK_PRIVATE = 8,   // only in the map entry of a large or sampled block
    MARK_RESIZING = 16, // likewise, while realloc works on it
    SLACK_SHIFT = 3,
    MOST_SLACK = 1 << (16 - SLACK_SHIFT),

    STATE_AVAILABLE = 0,
    STATE_HELD = 1 << SLACK_SHIFT,
    STATE_HELD_ZEROED = 2 << SLACK_SHIFT, // held, and untouched since the kernel zeroed it
    STATE_WAITING = 3 << SLACK_SHIFT,
    WIPING_SHIFT = 5,
    WIPING_CODE_BITS = 16 - WIPING_SHIFT,
    STATE_KIND = (1 << WIPING_SHIFT) - 1,
};

FAST_PATH bool state_is_live(unsigned state) {
    return (state & MARKS) != 0;
}

FAST_PATH bool state_is_held(unsigned state) {
    return (state & STATE_KIND) == STATE_HELD || state == STATE_HELD_ZEROED;
}

FAST_PATH bool state_is_available(unsigned state) {
    return (state & STATE_KIND) == STATE_AVAILABLE;
}

FAST_PATH slot_state state_for(size_t size, size_t slot_size, unsigned marks) {
    return (slot_state)((slot_size - size - 1) << SLACK_SHIFT | marks);
}

FAST_PATH size_t state_block_size(unsigned state, size_t slot_size) {
    return slot_size - (state >> SLACK_SHIFT) - 1;
}

struct slot {
    char *start;
    slot_state *state;
};
