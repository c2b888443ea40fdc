#include "heap/canary.h"

const uint8_t canary_masks[2 * CANARY_BYTES] __attribute__((aligned(2 * CANARY_BYTES))) = {
    [(CANARY_BYTES)... 2 * CANARY_BYTES - 1] = 0xFF,
};
