// The life of one counted object.
#pragma once

#include "reclaim/cycle_state.h"

// Spares the object in this round, and makes it a suspect for the next.
void cycle_suspect(moat_collector *collector, moat_object *object);

// For an object whose count has been 0. It is freed unless it has been, or is now, retained.
void cycle_destroy(moat_collector *collector, moat_object *object);

// Destroys what is dying, and ends is_busy. An abandoned collector may be gone afterwards.
void cycle_leave(moat_collector *collector);
