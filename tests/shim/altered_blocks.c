// glibc always unmaps a block of 32 MiB or more, so programs free one without undoing their mlock,
// mprotect or madvise. free must not fault, and the next owner must inherit nothing.
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/support.h"

// With the second size, the last page also holds what the allocator keeps after the block.
static const size_t altered_sizes[] = {32 * MIB, 32 * MIB + 100};

static uintptr_t freed_start, freed_end;

static struct {
    char *bytes;
    size_t size;
} next_owners[] = {{.size = 32 * MIB}, {.size = 32 * MIB}, {.size = 4 * MIB}, {.size = 1000}};

static size_t is_altered_part_of_freed_block(const struct mapping *mapping) {
    return mapping->start < freed_end && mapping->end > freed_start && has_flag(mapping, "rd") &&
           (!has_flag(mapping, "wr") || has_flag(mapping, "lo") || has_flag(mapping, "dc") ||
            has_flag(mapping, "wf") || has_flag(mapping, "dd"));
}

// A sample of the pages: an alteration covers far more than this stride.
static const size_t STRIDE = 256 * KIB;

static void read_next_owners(void) {
    for (size_t index = 0; index < COUNT_OF(next_owners); index++) {
        for (size_t offset = 0; offset < next_owners[index].size; offset += STRIDE) {
            REQUIRE(next_owners[index].bytes[offset] == 1);
        }
    }
}

static void require_next_owners_inherit_nothing(void) {
    for (size_t index = 0; index < COUNT_OF(next_owners); index++) {
        char *bytes = next_owners[index].bytes = calloc(1, next_owners[index].size);
        REQUIRE(bytes != NULL);
        for (size_t offset = 0; offset < next_owners[index].size; offset += STRIDE) {
            REQUIRE(bytes[offset] == 0);
            bytes[offset] = 1;
        }
    }
    REQUIRE_EQUAL(sum_over_mappings(is_altered_part_of_freed_block), 0);
    REQUIRE_EQUAL(locked_bytes(), 0);
    REQUIRE_EQUAL(run_in_child(read_next_owners), 0);
    for (size_t index = 0; index < COUNT_OF(next_owners); index++) {
        free(next_owners[index].bytes);
    }
}

static void free_after(int (*alter)(void *start, size_t size, int how), int how) {
    for (size_t index = 0; index < COUNT_OF(altered_sizes); index++) {
        size_t size = altered_sizes[index];
        char *block = valloc(size);
        REQUIRE(block != NULL);
        block[0] = block[size - 1] = 2;
        freed_start = (uintptr_t)block;
        freed_end = freed_start + size;
        REQUIRE(alter(block, size, how) == 0);
        free(block);
        require_next_owners_inherit_nothing();
    }
}

// Both ends only, which any user's locked-memory limit allows.
static int lock_ends(void *start, size_t size, int length) {
    return mlock(start, (size_t)length) | mlock((char *)start + size - length, (size_t)length);
}

SCENARIO(freed_while_locked) {
    free_after(lock_ends, 16 * 1024);
}

SCENARIO(freed_while_read_only) {
    free_after(mprotect, PROT_READ);
}

SCENARIO(freed_while_inaccessible) {
    free_after(mprotect, PROT_NONE);
}

SCENARIO(freed_while_kept_from_fork) {
    free_after(madvise, MADV_DONTFORK);
}

SCENARIO(freed_while_wiped_on_fork) {
    free_after(madvise, MADV_WIPEONFORK);
}

SCENARIO(freed_while_kept_from_core_dumps) {
    free_after(madvise, MADV_DONTDUMP);
}
