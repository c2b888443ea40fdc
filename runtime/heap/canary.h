// The secret after each block: up to 16 of its slot's spare bytes, keyed by its address.
//
// It is read and written as one 16-byte window that starts at the block's end, or earlier if the
// slot ends sooner. A mask leaves out the window's leading bytes that belong to the block.
#pragma once

#include "heap/settings.h"
#include "os/bytes.h"
#include "os/random.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { CANARY_BYTES = sizeof(vector) };

struct canary {
    vector *window;
    vector mask;
    vector secret;
};

// Sixteen zeros, and then sixteen bytes of ones.
INTERNAL const uint8_t canary_masks[2 * CANARY_BYTES];

// The canary that ends `end` bytes from `start`, and has `last_covered` + 1 bytes.
FAST_PATH struct canary canary_at_end(char *start, size_t end, size_t last_covered) {
    uint64_t word =
        fold_multiply((uintptr_t)start ^ settings.canary_key[0], settings.canary_key[1]);
    word = (word | settings.canary_set_bits) & settings.canary_kept_bits;
    return (struct canary){
        .window = (vector *)(start + end - CANARY_BYTES),
        .mask = *(const vector *)(canary_masks + last_covered + 1),
        .secret = {word, word},
    };
}

// `capacity` is the slot's size.
FAST_PATH struct canary canary_of(char *start, size_t size, size_t capacity) {
    size_t last_spare = capacity - size - 1; // counted from the block's end
    size_t last_covered = min_size(last_spare, CANARY_BYTES - 1);
    return canary_at_end(start, size + last_covered + 1, last_covered);
}

// For a new block. The block's own bytes in the window become zeros.
FAST_PATH void canary_write(struct canary canary) {
    *canary.window = canary.secret & canary.mask;
}

FAST_PATH bool canary_matches(struct canary canary, vector found) {
#if defined(__x86_64__)
    __m128i equal = _mm_cmpeq_epi8((__m128i)found, (__m128i)canary.secret);
    return _mm_movemask_epi8(_mm_andnot_si128(equal, (__m128i)canary.mask)) == 0;
#else
    vector difference = (found ^ canary.secret) & canary.mask;
    return (difference[0] | difference[1]) == 0;
#endif
}

// So that no later block finds a secret among its own bytes.
FAST_PATH void canary_erase(struct canary canary) {
    *canary.window &= ~canary.mask;
}

// For a block that has contents.
FAST_PATH void canary_rewrite(struct canary canary) {
    *canary.window = (*canary.window & ~canary.mask) | (canary.secret & canary.mask);
}
