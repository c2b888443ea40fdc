// The room after each address, in the form that code from `moat cc` reads with one load. It exists
// only once such code is loaded. moat/checked_code.h has the layout.
//
// No verdict rests on it. An entry with too little room costs an exact lookup, and one with too
// much lets a bad access by. So entries are written with no lock and no order.
#pragma once

#include "heap/lookup.h"
#include "moat/checked_code.h"

#if defined(__x86_64__)
#define SHADOWED_BYTES ((uintptr_t)1 << MOAT_X86_ADDRESS_BITS)
#else
#define SHADOWED_BYTES ((uintptr_t)1 << MOAT_ARM_ADDRESS_BITS)
#endif

// NULL until shadow_start.
INTERNAL uint16_t *shadow;

// False if the address space cannot be had.
bool shadow_start(void);
bool shadow_holds(uintptr_t address);

FAST_PATH bool has_shadow(void) {
    return UNLIKELY(PEEK(shadow) != NULL);
}

// The rest are for a process that has one.

// Any number will do for an address.
FAST_PATH uint16_t *shadow_entry(const void *address) {
    return &shadow[(uintptr_t)address % SHADOWED_BYTES / MOAT_GRANULE];
}

FAST_PATH ptrdiff_t shadow_room(const void *address) {
    return MOAT_FARTHEST - PEEK(*shadow_entry(address)) -
           (ptrdiff_t)((uintptr_t)address % MOAT_LINE);
}

FAST_PATH uint16_t shadow_value(uintptr_t address, uintptr_t end) {
    ptrdiff_t value = MOAT_FARTHEST - (ptrdiff_t)(end - round_down(address, MOAT_LINE));
    return (uint16_t)(value < 0 ? 0 : value > MOAT_NO_ROOM ? MOAT_NO_ROOM : value);
}

// Each of these three is about every granule that [from, to) touches.

// They belong to an object that ends at `end`.
void shadow_describe(const char *from, const char *to, const char *end);
void shadow_refuse(const char *from, const char *to);
void shadow_clear(const char *from, const char *to);

// These are about the table of long objects, and do nothing for a shorter one.
enum { LONG_OBJECT_BYTES = MOAT_FARTHEST - MOAT_LINE };
void shadow_add_long(const char *start, size_t size);
void shadow_remove_long(const char *start, size_t size);

enum { SHORT_SLOT_BYTES = 8 * MOAT_GRANULE };

FAST_PATH void shadow_describe_slot(const char *start, size_t size, size_t slot_size) {
    if (slot_size > SHORT_SLOT_BYTES) {
        shadow_describe(start, start + slot_size, start + size);
        return;
    }
    uint16_t *entry = shadow_entry(start);
    for (uintptr_t at = (uintptr_t)start; at < (uintptr_t)start + slot_size; at += MOAT_GRANULE) {
        *entry++ =
            (uint16_t)(MOAT_FARTHEST - ((uintptr_t)start + size - round_down(at, MOAT_LINE)));
    }
}

// `value` is 0 or MOAT_NO_ROOM.
FAST_PATH void shadow_fill_slot(const char *start, size_t slot_size, uint16_t value) {
    typedef uint32_t two_entries __attribute__((aligned(2), may_alias));
    uint16_t *entry = shadow_entry(start);
    size_t count = slot_size / MOAT_GRANULE;
    if (slot_size > SHORT_SLOT_BYTES) {
        value != 0 ? shadow_refuse(start, start + slot_size)
                   : shadow_clear(start, start + slot_size);
    } else if (count == 1) {
        *entry = value;
    } else {
        for (size_t index = 0; index < SHORT_SLOT_BYTES / MOAT_GRANULE; index += 2) {
            *(two_entries *)&entry[min_size(index, count - 2)] = value * 0x10001U;
        }
    }
}

void shadow_note_allocation(struct block block);
void shadow_note_resizing(struct block before, const void *start);
void shadow_note_freeing(struct block block);
// The units hold no block, and their part of the shadow need take no memory.
void shadow_forget_units(size_t first, size_t count);

// An object is marked once a pointer that was derived from it has strayed. The mark is one byte
// less room in its first entry, so it ends with the object.
void shadow_mark(const char *start, size_t size);
bool shadow_is_marked(const char *start, size_t size);
