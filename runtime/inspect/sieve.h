// Picks out the words that may point into the heap, eight at a time. Most words do not, and which
// do is hard to predict, so there is no branch on that.
#pragma once

#include "heap/address_map.h"
#include "inspect/words.h"

enum { SIEVE_WORDS = 256 };

// Only the high half of a word is compared, so a few others pass too.
struct sieve {
    uint32_t lowest;
    uint32_t count;
};

struct sifted {
    size_t count;
    uint8_t indices[SIEVE_WORDS + sizeof(uint32_t)];
};

static inline struct sieve sieve_for_heap(void) {
    uint32_t lowest = (uint32_t)(address_map.base >> 32);
    uintptr_t end = (uintptr_t)unit_address(address_map.unit_count);
    return (struct sieve){lowest, (uint32_t)(end >> 32) - lowest + 1};
}

#if defined(__x86_64__)
#include <emmintrin.h>

FAST_PATH unsigned four_passing(struct sieve sieve, const word *words) {
    __m128 first = _mm_loadu_ps((const float *)words);
    __m128 second = _mm_loadu_ps((const float *)(words + 2));
    __m128i highs = _mm_castps_si128(_mm_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
    // SSE2 compares only with a sign.
    __m128i shifted = _mm_sub_epi32(highs, _mm_set1_epi32((int)(sieve.lowest + 0x80000000U)));
    __m128i passing = _mm_cmplt_epi32(shifted, _mm_set1_epi32((int)(sieve.count + 0x80000000U)));
    return (unsigned)_mm_movemask_ps(_mm_castsi128_ps(passing));
}

#else
#include <arm_neon.h>

FAST_PATH unsigned four_passing(struct sieve sieve, const word *words) {
    uint32x4_t highs = vbicq_u32(vld2q_u32((const uint32_t *)words).val[1],
                                 vdupq_n_u32((uint32_t)(tag_mask >> 32)));
    uint32x4_t passing =
        vcltq_u32(vsubq_u32(highs, vdupq_n_u32(sieve.lowest)), vdupq_n_u32(sieve.count));
    return vaddvq_u32(vandq_u32(passing, (uint32x4_t){1, 2, 4, 8}));
}
#endif

// Appends the places of a mask's four bits, counted from the index that each byte of `first` has.
FAST_PATH uint8_t *add_indices(uint8_t *next, unsigned mask, uint32_t first) {
    static const uint32_t places[16] = {0,     0,       1,       0x100,    2,     0x200,
                                        0x201, 0x20100, 3,       0x300,    0x301, 0x30100,
                                        0x302, 0x30200, 0x30201, 0x3020100};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    uint32_t indices = places[mask] + first;
    __builtin_memcpy(next, &indices, sizeof indices);
    return next + counts[mask];
}

// `count` is at most SIEVE_WORDS.
FAST_PATH void sift(struct sifted *sifted, struct sieve sieve, const word *words, size_t count) {
    enum { READ_AHEAD_WORDS = 128 };
    const uint32_t four_more = 0x04040404;
    uint8_t *next = sifted->indices;
    size_t index = 0;
    for (uint32_t first = 0; index + 8 <= count; index += 8, first += 2 * four_more) {
        __builtin_prefetch(words + index + READ_AHEAD_WORDS);
        next = add_indices(next, four_passing(sieve, words + index), first);
        next = add_indices(next, four_passing(sieve, words + index + 4), first + four_more);
    }
    for (; index < count; index++) {
        *next++ = (uint8_t)index;
    }
    sifted->count = (size_t)(next - sifted->indices);
}
