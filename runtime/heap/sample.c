#include "heap/sample.h"

bool sample_can_absorb(const void *address) {
    (void)address;
    return false;
}

bool sample_absorb(const void *address) {
    return sample_can_absorb(address);
}
