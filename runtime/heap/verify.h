#pragma once

#include "report/violation.h"

// Checks every live block's canary and every slab's records, while other threads go on.
// Reports the first few faults, and returns how many there are.
size_t heap_verify(struct call call);
