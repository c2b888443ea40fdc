// Handles. A block that has any owns a cell, which holds their generation: the cell's index, and a
// count of the blocks that it has served. Cells are never unmapped, so any thread may look at one.
#pragma once

#include "os/base.h"

// Takes any number, and no lock.
bool handle_is_current(uint64_t generation);

// The rest need the window's lock. Cell 0 is "none", and its generation is 0.
uint32_t handle_begin(void);
uint64_t handle_generation(uint32_t cell);
void handle_end(uint32_t cell);
