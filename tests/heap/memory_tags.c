// memory_tags=on, on a processor that has them.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "fault/crashes.h"
#include "support/violations.h"

static unsigned tag_of(const void *pointer) {
    return (uintptr_t)pointer >> 56;
}

static uintptr_t address_of(const void *pointer) {
    return (uintptr_t)pointer << 8 >> 8;
}

// A pointer to a freed block, whose slot has a new block with another tag.
static unsigned char *stale_pointer(unsigned char **successor) {
    for (;;) {
        unsigned char *stale = freed(filled_block(40, 'a'));
        for (int count = 0; count < 100; count++) {
            *successor = filled_block(40, 'b');
            if (address_of(*successor) == address_of(stale) && *successor != stale) {
                return stale;
            }
            free(*successor);
        }
    }
}

MOAT_SCENARIO(neighbours_never_share_a_tag) {
    unsigned tags_seen = 0;
    char *last = NULL;
    for (int count = 0; count < 2000; count++) {
        char *block = malloc(40);
        REQUIRE(tag_of(block) != 0);
        REQUIRE(address_of(block) != address_of(last) + 48 || tag_of(block) != tag_of(last));
        tags_seen |= 1U << tag_of(block);
        last = block;
    }
    REQUIRE_EQUAL(tags_seen, 0xFFFE);
}

static unsigned char *block_between_two(void) {
    for (;;) {
        unsigned char *blocks[] = {filled_block(40, 0), filled_block(40, 0), filled_block(40, 0)};
        if (address_of(blocks[0]) + 96 == address_of(blocks[2])) {
            return blocks[1];
        }
    }
}

MOAT_SCENARIO(an_access_to_a_neighbour_faults) {
    unsigned char *block = block_between_two();
    REQUIRE_CRASH(write_byte, block + 50, SIGSEGV, "moat: overflow aborted",
                  "10 bytes past the end of a block of 40 bytes, as its memory tag shows");
    REQUIRE_CRASH(read_byte, block - 1, SIGSEGV, "moat: overflow aborted", "1 byte before a block");
}

MOAT_SCENARIO(a_freed_block_faults_before_and_after_its_slot_is_reused) {
    REQUIRE_CRASH(read_byte, freed(filled_block(4000, 0)) + 3000, SIGSEGV,
                  "moat: use-after-free aborted", "3000 bytes into a freed block");
    unsigned char *successor = NULL;
    REQUIRE_CRASH(write_byte, stale_pointer(&successor), SIGSEGV, "with the memory tag of");
}

ENTRY_POINT(harm_a_neighbour) {
    unsigned char *block = block_between_two();
    write_byte(block + 50);
    read_byte(freed(block));
    REQUIRE(block[50] != 0);
}

MOAT_SCENARIO(without_tags_those_go_unseen) {
    setenv("MOAT_OPTIONS", "memory_tags=off", 1);
    restart_at("harm_a_neighbour");
}

MOAT_SCENARIO(a_stale_pointer_cannot_free_or_resize_its_successor) {
    unsigned char *successor = NULL;
    unsigned char *stale = stale_pointer(&successor);
    watch_violations();
    free(stale);
    REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED);
    REQUIRE(realloc(opaque_pointer(stale), 41) == NULL);
    REQUIRE_VIOLATION("double-free", "realloc", NULL, MOAT_BLOCKED);
    REQUIRE(holds_only(successor, 40, 'b') && moat_freeable(successor));
}

MOAT_SCENARIO(a_block_that_stays_keeps_its_tag) {
    unsigned char *block = filled_block(40, 'a');
    watch_violations();
    REQUIRE(realloc(opaque_pointer(block), 44) == block);
    REQUIRE(realloc(opaque_pointer(block), opaque_size(SIZE_MAX / 2)) == NULL);
    REQUIRE_EQUAL(moat_free_sized(block, 1), EINVAL);
    REQUIRE(holds_only(block, 40, 'a'));
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(the_guard_and_the_canary_still_see_what_a_tag_cannot) {
    char *block = malloc(40);
    watch_violations();
    memset(block, 'a', opaque_size(100));
    REQUIRE_VIOLATION("overflow", "memset", "write", MOAT_BLOCKED);
    fill_directly(block, 'a', 41);
    free(block);
    REQUIRE_VIOLATION("corruption", "free", NULL, MOAT_ABORTED);
}

MOAT_SCENARIO(a_sweep_sees_a_tagged_pointer_in_a_tagged_block) {
    set_options("quarantine=sweep");
    void **volatile holder = malloc(24);
    holder[1] = freed(filled_block(40, 0));
    for (int count = 0; count < 5000; count++) {
        if (count % 500 == 0) {
            malloc_trim(0);
        }
        void *block = malloc(40);
        REQUIRE(address_of(block) != address_of(holder[1]));
        free(block);
    }
}

MOAT_SCENARIO(whole_pages_and_large_blocks_have_none) {
    REQUIRE(tag_of(valloc(100)) == 0 && tag_of(malloc(MIB)) == 0);
    REQUIRE(tag_of(realloc(malloc(MIB), 100)) != 0 && tag_of(calloc(1, 100)) != 0);
}
