// What `moat status` reads from outside, with no help from the process. An ELF note leads to it, so
// it is found in the shared library and in a stripped program with the static one alike.
#pragma once

#include "options/options.h"

// Whenever the options have changed. One thread at a time.
void beacon_update(const struct options *options);
