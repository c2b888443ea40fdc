#include "hiding.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))

APART hidden hide(const void *pointer) {
    return ~(uintptr_t)pointer;
}

APART void *reveal(hidden address) {
    return (void *)~address;
}

APART hidden hidden_block(size_t size) {
    void *block = calloc(1, size);
    REQUIRE(block != NULL);
    return hide(block);
}

APART void hidden_free(hidden block) {
    free(reveal(block));
}

APART void hidden_store(void *place, hidden target, size_t offset) {
    *(char *volatile *)place = (char *)reveal(target) + offset;
}

APART void hidden_link(hidden from, size_t index, hidden target) {
    hidden_store((void **)reveal(from) + index, target, 0);
}

APART __attribute__((zero_call_used_regs("all"))) void scrub(void) {
    char below[64 * KIB];
    explicit_bzero(below, sizeof below);
}

char *map_after_a_guard(size_t bytes, int sharing) {
    char *guard = mmap(NULL, bytes + 2 * page_size(), PROT_NONE, sharing | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(guard + page_size(), bytes, PROT_READ | PROT_WRITE) == 0);
    return guard + page_size();
}
