// For Moat's threads that open files, so that the program never meets their descriptors.
#pragma once

#include "os/base.h"

// Gives the calling thread an empty table of descriptors, which no other shares.
bool own_descriptors_take(void);

// Gives an empty string on failure.
const char *read_start_of(const char *path, char *buffer, size_t capacity);
