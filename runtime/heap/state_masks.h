// Looks at 32 states at once. Bit n of a mask is about states[n].
#pragma once

#include "heap/state.h"

enum { MASK_WIDTH = 32 };

// Other threads change states as these are read, but available ones only under the arena's lock,
// and waiting ones only to wait. So the caller can rely on what it asks about.
#define UNORDERED static inline __attribute__((no_sanitize("thread")))

#if defined(__x86_64__)
#include <emmintrin.h>

UNORDERED uint32_t sixteen_matching(const slot_state *states, slot_state bits, slot_state value) {
    __m128i kept = _mm_set1_epi16((short)bits);
    __m128i low = _mm_and_si128(_mm_loadu_si128((const __m128i *)states), kept);
    __m128i high = _mm_and_si128(_mm_loadu_si128((const __m128i *)states + 1), kept);
    __m128i bytes = _mm_packs_epi16(low, high);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)value)));
}

#elif defined(__aarch64__)
#include <arm_neon.h>

UNORDERED uint32_t sixteen_matching(const slot_state *states, slot_state bits, slot_state value) {
    const uint16x8_t places = {1, 2, 4, 8, 16, 32, 64, 128};
    uint16x8_t kept = vdupq_n_u16(bits);
    uint16x8_t wanted = vdupq_n_u16(value);
    uint16x8_t low = vceqq_u16(vandq_u16(vld1q_u16(states), kept), wanted);
    uint16x8_t high = vceqq_u16(vandq_u16(vld1q_u16(states + 8), kept), wanted);
    return vaddvq_u16(vorrq_u16(vandq_u16(low, places), vandq_u16(high, vshlq_n_u16(places, 8))));
}

#else
#error "Moat runs on x86-64 and AArch64"
#endif

// `bits` is at most STATE_KIND.
UNORDERED uint32_t mask_matching(const slot_state *states, slot_state bits, slot_state value) {
    return sixteen_matching(states, bits, value) | sixteen_matching(states + 16, bits, value) << 16;
}

UNORDERED uint32_t mask_available(const slot_state *states) {
    return mask_matching(states, STATE_KIND, STATE_AVAILABLE);
}

UNORDERED uint32_t mask_waiting(const slot_state *states) {
    return mask_matching(states, STATE_KIND, STATE_WAITING);
}

UNORDERED uint32_t mask_live(const slot_state *states) {
    return ~mask_matching(states, MARKS, 0);
}

// The mask of the first `count` states, or of all if there are more.
static inline uint32_t mask_first(size_t count) {
    return (uint32_t)(((uint64_t)1 << min_size(count, MASK_WIDTH)) - 1);
}
