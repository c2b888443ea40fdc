// Says what went wrong in a fault.
#pragma once

#include "fault/crash.h"
#include "os/text.h"

struct diagnosis {
    const struct crash *crash;
    struct violation *violation; // gains its mistake, pointer, access and block
    struct fault *fault;         // has its code, and gains its mapping
    struct text text;            // gains the explanation
};

void diagnose(struct diagnosis *diagnosis);
