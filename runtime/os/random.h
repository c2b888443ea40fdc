// Random numbers: a secret stream for keys and addresses, and a quick one for placement.
#pragma once

#include "os/base.h"

// SipHash-2-4. Whoever does not know the secret can neither foresee it nor make it collide.
uint64_t keyed_hash(const uint64_t secret[2], const void *bytes, size_t size);

// Takes the secret stream's key from the kernel. Nothing else here makes a system call.
void random_start(void);

// The next word of the secret stream. No word tells anything about another. Any thread may call.
uint64_t random_secret(void);

// Gives a fork child a stream of its own. `word` was drawn by the parent before the fork.
void random_diverge(uint64_t word);

// Multiplies, and folds the high half of the product onto the low half.
FAST_PATH uint64_t fold_multiply(uint64_t first, uint64_t second) {
    struct product product = multiply_wide(first, second);
    return product.low ^ product.high;
}

// The quick stream: a counter in `*state`, scrambled. The result is below `bound`.
static inline size_t random_below(uint64_t *state, size_t bound) {
    *state += 0x9E3779B97F4A7C15U; // 2^64 over the golden ratio
    uint64_t word = fold_multiply(*state, *state ^ 0xB7E151628AED2A6BU); // the fraction of e
    return multiply_wide(word, bound).high;
}
