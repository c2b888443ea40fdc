// The phases of a round that find the garbage.
#pragma once

#include "reclaim/cycle_state.h"

// Work is counted in edges. The clock is read after this much, which is some microseconds at most.
enum { WORK_BETWEEN_LOOKS = 128 };

void cycle_begin_round(moat_collector *collector);

// Each takes one short step, or begins the next phase, and returns how much work that was.
size_t cycle_judge(moat_collector *collector);
size_t cycle_sift(moat_collector *collector);

// The same for PHASE_COPY and PHASE_RECOPY, but it goes on until it has done `allowance`.
size_t cycle_copy(moat_collector *collector, size_t allowance);

// Turns all sightings into edges. That must be done before the program runs again.
void cycle_settle(moat_collector *collector);
