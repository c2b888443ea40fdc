// A quick hash with no key, so that it is the same in every run.
#pragma once

#include "os/random.h"

// The constants are the fractions of the square roots of 2 and 3.
static inline uint64_t hash_add(uint64_t hash, uint64_t word) {
    uint64_t mixed = fold_multiply(hash ^ 0x6A09E667F3BCC909U, 0xBB67AE8584CAA73BU);
    return fold_multiply(mixed ^ word, 0xBB67AE8584CAA73BU);
}

// NULL counts as empty.
static inline uint64_t hash_add_string(uint64_t hash, const char *string) {
    uint64_t word = 0;
    for (; string != NULL && *string != '\0'; string++) {
        if (word >> 56 != 0) {
            hash = hash_add(hash, word);
            word = 0;
        }
        word = word << 8 | (unsigned char)*string;
    }
    return hash_add(hash, word);
}
