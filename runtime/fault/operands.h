// The pointers that a faulting x86-64 instruction uses. Other processors name the address.
#pragma once

#include "report/violation.h"

struct operands {
    uintptr_t pointers[3]; // the likeliest first
    size_t count;
    bool is_jump; // the one pointer is where it was going
};

// From the fault's code and context. Takes any bytes.
struct operands operands_of(const struct fault *fault);
