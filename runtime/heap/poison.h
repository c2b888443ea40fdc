// Fills freed memory with poison, or with zeros under zero=free.
#pragma once

#include "heap/canary.h"
#include "os/bytes.h"

struct wiping {
    size_t bytes;
    uint8_t filler;
};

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
FAST_PATH void poison_fill(char *start, size_t bytes, uint8_t filler) {
    uint64_t word = filler * 0x0101010101010101U;
    vector pattern = {word, word};
    if (bytes == 0) {
        return;
    }
    if (LIKELY(bytes <= 64)) {
        size_t last = bytes - 16;
        size_t inner = last / 2 & 16; // 16 if there are vectors between the two ends
        *(vector *)start = pattern;
        *(vector *)(start + inner) = pattern;
        *(vector *)(start + (last - inner)) = pattern;
        *(vector *)(start + last) = pattern;
    } else if (bytes <= 128) {
        fill_both_ends(start, bytes, pattern, 4);
    } else if (bytes <= 256) {
        fill_both_ends(start, bytes, pattern, 8);
    } else {
        bytes_fill(start, filler, bytes);
    }
}

// `bytes` is a multiple of 16.
FAST_PATH bool holds_only(const char *start, size_t bytes, uint8_t filler) {
    uint64_t word = filler * 0x0101010101010101U;
    vector pattern = {word, word};
    vector difference = {0};
    for (; bytes > 64; bytes -= 64, start += 64) {
        const vector *four = (const vector *)start;
        difference |=
            (four[0] ^ pattern) | (four[1] ^ pattern) | (four[2] ^ pattern) | (four[3] ^ pattern);
    }
    if (bytes != 0) {
        size_t last = bytes - 16;
        size_t inner = last / 2 & 16;
        difference |= (*(const vector *)start ^ pattern) |
                      (*(const vector *)(start + inner) ^ pattern) |
                      (*(const vector *)(start + (last - inner)) ^ pattern) |
                      (*(const vector *)(start + last) ^ pattern);
    }
    return (difference[0] | difference[1]) == 0;
}
