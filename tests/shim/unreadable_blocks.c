// A program may put a huge block out of reach, and with it the page that holds the canary.
#include <stdlib.h>
#include <sys/mman.h>

#include "support/support.h"

static const size_t SIZE = 40000000; // ends in the middle of a page
static void *block;

static void verify_and_free(void) {
    require_expected_allocator();
    // glibc keeps its header in the page before, which is still in reach.
    free(block);
    require_freed(block);
}

static void verify_and_free_after(int (*alter)(void *start, size_t size, int how), int how) {
    block = valloc(SIZE);
    REQUIRE(block != NULL && alter(block, SIZE, how) == 0);
    REQUIRE_EQUAL(run_in_child(verify_and_free), 0);
    verify_and_free();
}

SCENARIO(verify_and_free_pass_over_a_block_kept_from_a_fork_child) {
    verify_and_free_after(madvise, MADV_DONTFORK);
}

SCENARIO(verify_and_free_pass_over_an_inaccessible_block) {
    verify_and_free_after(mprotect, PROT_NONE);
}
