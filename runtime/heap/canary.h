// The secret after each block: up to 16 of its slot's spare bytes, keyed by where the block ends.
//
// It is read and written as one 16-byte window that starts at the block's end, or earlier if the
// slot ends sooner. A mask leaves out the window's leading bytes that belong to the block.
#pragma once

#include "heap/settings.h"
#include "os/random.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

typedef uint64_t vector __attribute__((vector_size(16), aligned(1), may_alias));

enum { CANARY_BYTES = sizeof(vector) };

struct canary {
    vector *window;
    vector mask;
    vector secret; // already masked
};

// Sixteen zeros, and then sixteen bytes of ones.
INTERNAL const uint8_t canary_masks[2 * CANARY_BYTES];

// `capacity` is the slot's size.
FAST_PATH struct canary canary_of(char *start, size_t size, size_t capacity) {
    size_t offset = min_size(size, capacity - CANARY_BYTES);
    uint64_t word =
        fold_multiply(((uintptr_t)start + size) ^ settings.canary_key[0], settings.canary_key[1]);
    // Every byte is 1xxxxxx0: never zero, ASCII, 0xFF or poison, which overflows write most.
    vector secret = ((vector){word, word} | 0x8080808080808080U) & 0xFEFEFEFEFEFEFEFEU;
    vector mask = *(const vector *)(canary_masks + CANARY_BYTES - (size - offset));
    return (struct canary){(vector *)(start + offset), mask, secret & mask};
}

// For a new block. The block's own bytes in the window become zeros.
FAST_PATH void canary_write(struct canary canary) {
    *canary.window = canary.secret;
}

FAST_PATH bool canary_matches(struct canary canary, vector found) {
#if defined(__x86_64__)
    __m128i equal = _mm_cmpeq_epi8((__m128i)(found & canary.mask), (__m128i)canary.secret);
    return _mm_movemask_epi8(equal) == 0xFFFF;
#else
    vector difference = (found & canary.mask) ^ canary.secret;
    return (difference[0] | difference[1]) == 0;
#endif
}

// So that no later block finds a secret among its own bytes.
FAST_PATH void canary_erase(struct canary canary) {
    *canary.window &= ~canary.mask;
}

// For a block that has contents.
FAST_PATH void canary_rewrite(struct canary canary) {
    *canary.window = (*canary.window & ~canary.mask) | canary.secret;
}
