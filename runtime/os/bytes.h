// memset and memmove for the heap itself, which works on slots that are not live. These never pass
// through the libc guard.
#pragma once

#include "os/base.h"

INTERNAL void *(*bytes_fill)(void *to, int byte, size_t count);
INTERNAL void *(*bytes_copy)(void *to, const void *from, size_t count);

// Before either is used.
void bytes_start(void);

typedef uint64_t vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint32_t four_bytes __attribute__((aligned(1), may_alias));

enum { SHORT_FILL_BYTES = 8 * sizeof(vector) };

// For one to eight vectors' worth. With no branch: where there are fewer, stores repeat each other.
FAST_PATH void fill_vectors(char *start, size_t count, vector pattern) {
    size_t last = count - sizeof pattern;
#pragma GCC unroll 4
    for (size_t step = 0; step < SHORT_FILL_BYTES / 2; step += sizeof pattern) {
        size_t offset = min_size(step, last);
        *(vector *)(start + offset) = pattern;
        *(vector *)(start + (last - offset)) = pattern;
    }
}

// memset, for up to SHORT_FILL_BYTES. Lengths are hard to predict, so it has fewer cases than
// glibc's.
FAST_PATH void *fill_short(char *start, uint8_t byte, size_t count) {
    uint64_t word = byte * 0x0101010101010101U;
    if (LIKELY(count >= sizeof(vector))) {
        fill_vectors(start, count, (vector){word, word});
    } else if (LIKELY(count >= sizeof(four_bytes))) {
        size_t last = count - sizeof(four_bytes);
        size_t step = (count - 1) / 2 & sizeof(four_bytes);
        *(four_bytes *)start = (uint32_t)word;
        *(four_bytes *)(start + step) = (uint32_t)word;
        *(four_bytes *)(start + (last - step)) = (uint32_t)word;
        *(four_bytes *)(start + last) = (uint32_t)word;
    } else if (count != 0) {
        start[0] = start[count / 2] = start[count - 1] = (char)byte;
    }
    return start;
}
