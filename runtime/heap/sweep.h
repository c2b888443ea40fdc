// Finds available slots among 32 states at once.
#pragma once

#include "heap/state.h"

enum { SWEEP_WIDTH = 32 };

// Other threads change states as these are read, but only between live and held. Available ones
// change under the lock that the caller holds, so the answer is exact.
#define SWEEP static inline __attribute__((no_sanitize("thread")))

#if defined(__x86_64__)
#include <emmintrin.h>

SWEEP uint32_t available_in_sixteen(const slot_state *states) {
    __m128i kind = _mm_set1_epi16(STATE_KIND);
    __m128i low = _mm_and_si128(_mm_loadu_si128((const __m128i *)states), kind);
    __m128i high = _mm_and_si128(_mm_loadu_si128((const __m128i *)states + 1), kind);
    __m128i bytes = _mm_packs_epi16(low, high);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
}

#elif defined(__aarch64__)
#include <arm_neon.h>

SWEEP uint32_t available_in_sixteen(const slot_state *states) {
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    uint16x8_t kind = vdupq_n_u16(STATE_KIND);
    uint16x8_t low = vbicq_u16(bits, vtstq_u16(vld1q_u16(states), kind));
    uint16x8_t high = vbicq_u16(vshlq_n_u16(bits, 8), vtstq_u16(vld1q_u16(states + 8), kind));
    return vaddvq_u16(vorrq_u16(low, high));
}

#else
#error "Moat runs on x86-64 and AArch64"
#endif

// Bit n is set if states[n] is available.
SWEEP uint32_t sweep_available(const slot_state *states) {
    return available_in_sixteen(states) | available_in_sixteen(states + 16) << 16;
}
