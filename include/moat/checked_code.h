/* What code from `moat cc` and the library agree on. Programs have no need of it.
   Compiled programs outlive a release, so nothing here may change its meaning. */
#ifndef MOAT_CHECKED_CODE_H
#define MOAT_CHECKED_CODE_H

#include <stddef.h>
#include <stdint.h>

enum { MOAT_CHECKS_VERSION = 1 };

/* The shadow has a 16-bit entry for each granule of the address space, from which follows the room
   between an address and the end of its object:

     entry = shadow[address >> MOAT_GRANULE_SHIFT]
     room  = MOAT_FARTHEST - entry - address % MOAT_LINE

   So an entry of 0, as in memory that nobody has described, gives nearly 64 KiB, and MOAT_NO_ROOM
   gives less than none. The shadow only ever admits an access. The verdict on any other is
   __moat_check's, which does not depend on it. */
enum {
    MOAT_GRANULE_SHIFT = 4,
    MOAT_GRANULE = 1 << MOAT_GRANULE_SHIFT,
    MOAT_LINE = 256,
    MOAT_FARTHEST = 0xFF00,
    MOAT_NO_ROOM = 0xFFFF,
    MOAT_X86_ADDRESS_BITS = 47, /* higher ones are ignored */
    MOAT_ARM_ADDRESS_BITS = 48,
};

/* For objects that reach further, `long_objects` has an entry for each unit of the address space.
   It admits an access that lies within `size` bytes of `start`, if root - start <= roots. */
enum { MOAT_UNIT_SHIFT = 16 };

struct moat_long_object {
    uintptr_t start;
    size_t size;
    size_t roots;
    size_t unused;
};

/* The variable __moat_tables, which is set before any checked code runs. */
struct moat_tables {
    uint16_t *shadow;
    struct moat_long_object *long_objects;
    void *(*copy)(void *to, const void *from, size_t bytes); /* these two pass by the libc guard */
    void *(*fill)(void *to, int byte, size_t bytes);
};

/* An access is described by these flags, its length, and for neighbouring loads that are checked
   as one, the length of the last. */
enum {
    MOAT_READS = 1,
    MOAT_WRITES = 2,
    MOAT_COPIES = 4,   /* it is one side of a memcpy */
    MOAT_ON_STACK = 8, /* the object whose size is known */
    MOAT_BYTES_SHIFT = 8,
    MOAT_LAST_SHIFT = 20,
    MOAT_LONGEST_ACCESS = 512,
};

/* A loop's note of where an access through one pointer may start: address - low < count. */
struct moat_range {
    uintptr_t low;
    size_t count;
};

/* A global or a stack array starts a granule. Before it is one that belongs to nothing, and after
   it at least one byte that does not either, to the end of a granule. */
struct moat_global {
    char *start;
    size_t size;
};

#ifndef __cplusplus
/* A `root` is the pointer that an address was derived from. `known` is 0, or one more than the size
   of the variable that starts there. `caller` is a return address, for the report. */

/* Gives `address` if the access is right. Otherwise it reports, and gives a place to read zeros
   from or write in vain. `range` is filled in, and of a bad store `value` is written as far as it
   fits; either may be NULL. */
void *__moat_check(const void *root, void *address, size_t access, size_t known,
                   struct moat_range *range, const void *value, const void *caller);
/* Whether __moat_check would admit any access within these bytes. */
int __moat_covers(const void *root, const void *address, size_t bytes);
/* `pointer` is about to be stored or passed on, and may have left its object. */
void __moat_escape(const void *root, const void *pointer, struct moat_range *range);
/* `pointer` is for a libc function. If it has left its object, this gives the object's end instead,
   where the libc guard finds no room. */
const void *__moat_confine(const void *root, const void *pointer, struct moat_range *range);

/* memmove and memset. `access` has only flags. */
void __moat_copy(const void *root, void *to, size_t known, size_t access, size_t bytes,
                 const void *from_root, const void *from, size_t from_known, size_t from_access,
                 const void *caller);
void __moat_fill(const void *root, void *to, size_t known, size_t access, size_t bytes, size_t byte,
                 const void *caller);

/* A stack array begins, and those of a function that start from `low` to `high` end. `frame` is the
 * stack pointer before that function was called. */
void __moat_enter(void *start, size_t size, const void *frame);
void __moat_leave(const void *low, const void *high, const void *frame);

/* Each program or library calls these, before its constructors and after its destructors. */
void __moat_attach(int version, struct moat_global *first, struct moat_global *end);
void __moat_detach(const struct moat_global *first);
#endif

#endif
