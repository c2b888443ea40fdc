// Parts for the few wrappers that programs call most. Their passing path has no stack frame and
// calls nothing. It decides only the plain cases, and leaves the rest to the family's routine.
#pragma once

#include "guard/check.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif

#define QUICKLY_UNLIMITED PTRDIFF_MAX

// The room in a slab's block, or outside the heap. 0 or less if room_for has to be asked.
FAST_PATH ptrdiff_t quick_room(const void *pointer) {
    size_t unit = unit_of(pointer);
    // The acquires pair with the releases in address_map.c, as those of entry_at do.
    if (unit >= __atomic_load_n(&address_map.checked_unit_count, __ATOMIC_ACQUIRE)) {
        return LIKELY((uintptr_t)pointer >= NULL_PAGE_BYTES) ? QUICKLY_UNLIMITED : 0;
    }
    const map_entry *entries = __atomic_load_n(&address_map.entries, __ATOMIC_ACQUIRE);
    map_entry entry = __atomic_load_n(&entries[unit], __ATOMIC_ACQUIRE);
    if (UNLIKELY(entry_tag(entry) < TAG_ARENA)) {
        return 0;
    }
    size_t index = slot_position(entry, pointer) >> RECIPROCAL_SHIFT;
    unsigned state = PEEK(entry_slab(entry)->states[index]);
    if (UNLIKELY(!state_is_live(state))) {
        return 0;
    }
    size_t slot_size = size_classes[entry_detail(entry)].slot_size;
    size_t end = index * slot_size + state_block_size(state, slot_size);
    return (ptrdiff_t)(end - offset_in_slab(entry, pointer));
}

// Also true of some counts beyond PTRDIFF_MAX, so that a short call need not test for those.
FAST_PATH bool short_count_fits(const void *pointer, size_t count) {
    return LIKELY((ptrdiff_t)count <= quick_room(pointer));
}

FAST_PATH bool surely_fits(const void *pointer, size_t count) {
    return LIKELY(count <= PTRDIFF_MAX) && short_count_fits(pointer, count);
}

typedef char chunk __attribute__((vector_size(16), aligned(1), may_alias));

// A glance reads this much at once, whatever the room. What lies beyond the room is never used.
enum { GLANCE_BYTES = 2 * sizeof(chunk), SMALLEST_PAGE = 4096 };

// If the first byte may be read, whether a glance cannot fault.
FAST_PATH bool can_glance(const void *pointer) {
    return LIKELY((uintptr_t)pointer % SMALLEST_PAGE <= SMALLEST_PAGE - GLANCE_BYTES);
}

FAST_PATH chunk chunk_at(const void *pointer, size_t index) {
    return ((const chunk *)pointer)[index];
}

// The index of the first byte that a comparison has set, or GLANCE_BYTES.
FAST_PATH ptrdiff_t first_set(chunk low, chunk high) {
#if defined(__aarch64__)
    // Two bits for each byte.
    uint8x16_t weights = vreinterpretq_u8_u32(vdupq_n_u32(0xC0300C03));
    uint8x16_t pairs = vpaddq_u8((uint8x16_t)low & weights, (uint8x16_t)high & weights);
    uint64_t bits = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(pairs, pairs)), 0);
    return bits != 0 ? __builtin_ctzll(bits) / 2 : GLANCE_BYTES;
#else
    uint64_t bits = (unsigned)_mm_movemask_epi8((__m128i)low) |
                    (unsigned)_mm_movemask_epi8((__m128i)high) << sizeof(chunk);
    return __builtin_ctzll(bits | (uint64_t)1 << GLANCE_BYTES);
#endif
}

// Whether a glance that stopped at `index` has its answer.
FAST_PATH bool is_seen(ptrdiff_t index, ptrdiff_t room) {
    return LIKELY(index < GLANCE_BYTES) && LIKELY(index < room);
}

enum { SHORT_BYTES = 4 * sizeof(chunk) };

typedef uint64_t eight_bytes __attribute__((aligned(1), may_alias));
typedef uint32_t four_bytes __attribute__((aligned(1), may_alias));

// Copies a piece from each end, which may overlap. Every load comes before any store.
#define COPY_ENDS(type, to, from, count)                              \
    do {                                                              \
        type head = *(const type *)(from);                            \
        type tail = *(const type *)((from) + (count) - sizeof(type)); \
        *(type *)(to) = head;                                         \
        *(type *)((to) + (count) - sizeof(type)) = tail;              \
    } while (0)

// memmove, for up to SHORT_BYTES.
FAST_PATH void move_short(char *to, const char *from, size_t count) {
    if (count >= sizeof(chunk)) {
        if (count > 2 * sizeof(chunk)) {
            chunk second = chunk_at(from, 1);
            chunk third = chunk_at(from + count - 2 * sizeof(chunk), 0);
            COPY_ENDS(chunk, to, from, count);
            *(chunk *)(to + sizeof(chunk)) = second;
            *(chunk *)(to + count - 2 * sizeof(chunk)) = third;
        } else {
            COPY_ENDS(chunk, to, from, count);
        }
    } else if (count >= sizeof(eight_bytes)) {
        COPY_ENDS(eight_bytes, to, from, count);
    } else if (count >= sizeof(four_bytes)) {
        COPY_ENDS(four_bytes, to, from, count);
    } else if (count != 0) {
        char middle = from[count / 2];
        COPY_ENDS(char, to, from, count);
        to[count / 2] = middle;
    }
}
