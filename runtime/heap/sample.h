// Sampled blocks: each lies alone between guard pages, and is inaccessible once it is freed.
#pragma once

#include "os/base.h"

// For an address in PLACE_SAMPLED, from the fault handler, if the thread holds no lock.

// Whether sample_absorb would succeed. The outermost page at each end is never opened, so that an
// overflow that runs on cannot reach a neighbour.
bool sample_can_absorb(const void *address);
// Opens the page, as zeros that belong to no block, so that the faulting access can be repeated.
bool sample_absorb(const void *address);
