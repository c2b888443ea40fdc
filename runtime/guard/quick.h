// Parts for the few wrappers that programs call most. Their passing path has no stack frame and
// calls nothing. It decides only the plain cases, and leaves the rest to the family's routine.
#pragma once

#include "guard/check.h"
#include "heap/shadow.h"
#include "os/bytes.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif

// A room here is signed, and may be too small: where it does not suffice, room_for has to be asked.
#define QUICKLY_UNLIMITED PTRDIFF_MAX

FAST_PATH ptrdiff_t quick_room(const void *pointer) {
    size_t unit = unit_of(pointer);
    ptrdiff_t room = 0;
    if (LIKELY(bounds_cover(unit))) {
        return LIKELY(bounds_find(pointer, unit, &room)) ? room : 0;
    }
    if (has_shadow()) {
        return shadow_room(pointer);
    }
    return LIKELY((uintptr_t)pointer >= NULL_PAGE_BYTES) ? QUICKLY_UNLIMITED : 0;
}

// Also true of some counts beyond PTRDIFF_MAX, so that a short call need not test for those.
FAST_PATH bool short_count_fits(const void *pointer, size_t count) {
    size_t unit = unit_of(pointer);
    ptrdiff_t room = 0;
    if (LIKELY(bounds_cover(unit))) {
        return LIKELY(bounds_find(pointer, unit, &room)) && LIKELY((ptrdiff_t)count <= room);
    }
    if (has_shadow()) {
        return (ptrdiff_t)count <= shadow_room(pointer);
    }
    return LIKELY((uintptr_t)pointer >= NULL_PAGE_BYTES);
}

FAST_PATH bool surely_fits(const void *pointer, size_t count) {
    return LIKELY(count <= PTRDIFF_MAX) && short_count_fits(pointer, count);
}

typedef char chunk __attribute__((vector_size(16), aligned(1), may_alias));

FAST_PATH chunk chunk_at(const void *pointer, size_t index) {
    return ((const chunk *)pointer)[index];
}

// MARK_BITS bits for each byte that a comparison has set.
#if defined(__aarch64__)
enum { MARK_BITS = 2 };

FAST_PATH uint64_t marks_of(chunk low, chunk high) {
    uint8x16_t weights = vreinterpretq_u8_u32(vdupq_n_u32(0xC0300C03));
    uint8x16_t pairs = vpaddq_u8((uint8x16_t)low & weights, (uint8x16_t)high & weights);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(pairs, pairs)), 0);
}
#else
enum { MARK_BITS = 1 };

FAST_PATH uint64_t marks_of(chunk low, chunk high) {
    return (unsigned)_mm_movemask_epi8((__m128i)low) | (unsigned)_mm_movemask_epi8((__m128i)high)
                                                           << sizeof(chunk);
}
#endif

// Besides a string's terminator.
enum stop { AT_END_ONLY, AT_WANTED_BYTE, AT_DIFFERENCE };

FAST_PATH chunk stops_in(enum stop stop, const char *text, const char *other, char wanted) {
    chunk bytes = chunk_at(text, 0);
    if (stop == AT_DIFFERENCE) {
        bytes &= (chunk)(bytes == chunk_at(other, 0));
    }
    return stop == AT_WANTED_BYTE ? (chunk)((bytes == 0) | (bytes == wanted)) : (chunk)(bytes == 0);
}

enum {
    GLANCE_BYTES = 2 * sizeof(chunk),
    GLANCE_REACH = 256, // beyond this, glibc's wider vectors make up for the call
    SMALLEST_PAGE = 4096,
};

FAST_PATH bool glance_stays_in_page(const char *start) {
    return LIKELY((uintptr_t)start % SMALLEST_PAGE <= SMALLEST_PAGE - GLANCE_BYTES);
}

// The index of a short string's first stop, or `room` or more if none was found before that. Each
// read starts within the room and stays in its page, so it faults only where glibc's would.
FAST_PATH ptrdiff_t glance(enum stop stop, const char *text, const char *other, char wanted,
                           ptrdiff_t room) {
    for (ptrdiff_t start = 0; LIKELY(start < room) && start < GLANCE_REACH; start += GLANCE_BYTES) {
        if (!glance_stays_in_page(text + start) || !glance_stays_in_page(other + start)) {
            break;
        }
        ptrdiff_t middle = start + (ptrdiff_t)sizeof(chunk);
        uint64_t marks = marks_of(stops_in(stop, text + start, other + start, wanted),
                                  stops_in(stop, text + middle, other + middle, wanted));
        if (LIKELY(marks != 0)) {
            return start + __builtin_ctzll(marks) / MARK_BITS;
        }
    }
    return room;
}

enum { SHORT_BYTES = 4 * sizeof(chunk) };

// Copies one to four pieces' worth with no branch: up to two, the inner pieces repeat the outer.
// Every load comes before any store.
#define COPY_PIECES(type, to, from, count)                          \
    do {                                                            \
        size_t last = (count) - sizeof(type);                       \
        size_t step = ((count) - 1) / 2 & sizeof(type);             \
        type first_piece = *(const type *)(from);                   \
        type second_piece = *(const type *)((from) + step);         \
        type third_piece = *(const type *)((from) + (last - step)); \
        type last_piece = *(const type *)((from) + last);           \
        *(type *)(to) = first_piece;                                \
        *(type *)((to) + step) = second_piece;                      \
        *(type *)((to) + (last - step)) = third_piece;              \
        *(type *)((to) + last) = last_piece;                        \
    } while (0)

// memmove, for up to SHORT_BYTES. Lengths are hard to predict, so it has fewer cases than glibc's,
// which wins back part of the check's cost.
FAST_PATH void move_short(char *to, const char *from, size_t count) {
    if (LIKELY(count >= sizeof(chunk))) {
        COPY_PIECES(chunk, to, from, count);
    } else if (LIKELY(count >= sizeof(four_bytes))) {
        COPY_PIECES(four_bytes, to, from, count);
    } else if (count != 0) {
        COPY_PIECES(char, to, from, count);
    }
}
