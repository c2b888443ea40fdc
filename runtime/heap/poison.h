// Fills freed memory with poison, or with zeros under zero=free.
#pragma once

#include "heap/canary.h"

#include <string.h>

// Fills the first and the last `count` vectors, which may overlap.
FAST_PATH void fill_both_ends(char *start, size_t bytes, vector pattern, size_t count) {
    vector *front = (vector *)start;
    vector *back = (vector *)(start + bytes) - count;
#pragma GCC unroll 8
    for (size_t index = 0; index < count; index++) {
        front[index] = pattern;
        back[index] = pattern;
    }
}

// `bytes` is a multiple of 16. Few branches, because slot sizes are hard to predict.
FAST_PATH void poison_fill(char *start, size_t bytes) {
    uint64_t word = PEEK(settings.wipe_word);
    vector pattern = {word, word};
    if (LIKELY(bytes - 1 < 64)) {
        size_t inner = (bytes - 16) / 2 & 16; // 16 if there are vectors between the two ends
        fill_both_ends(start, bytes, pattern, 1);
        fill_both_ends(start + inner, bytes - 2 * inner, pattern, 1);
    } else if (bytes - 1 < 128) {
        fill_both_ends(start, bytes, pattern, 4);
    } else if (bytes - 1 < 256) {
        fill_both_ends(start, bytes, pattern, 8);
    } else if (bytes != 0) {
        memset(start, (uint8_t)word, bytes);
    }
}
