// With trace=alloc most stacks are remembered, not walked. Each must still be its own call's.
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"

enum { CALLS = 20000, LONGEST_PATH = 10, WAYS = 3 };

// The places that the calls of one path return to, outermost first.
struct path {
    uint64_t choices;
    size_t length;
    size_t depth;
    const char *returns[LONGEST_PATH + 1];
};

// NOLINTBEGIN(misc-no-recursion): that is how the stacks are made
static void descend(struct path *path);

// The first two have frames of one size, and the third needs its frame pointer.
#define WAY(name, bytes)                                            \
    static __attribute__((noinline)) void name(struct path *path) { \
        volatile char padding[bytes];                               \
        padding[0] = (char)__LINE__;                                \
        path->returns[path->depth++] = __builtin_return_address(0); \
        descend(path);                                              \
        (void)padding[0];                                           \
    }

WAY(first_way, 16)
WAY(second_way, 16)
WAY(third_way, 16 + 16 * (path->choices % 2))

static __attribute__((always_inline)) inline void descend(struct path *path) {
    size_t way = path->choices % WAYS;
    path->choices /= WAYS;
    if (path->depth == path->length) {
        struct path *leak = malloc(sizeof *leak);
        REQUIRE(leak != NULL);
        *leak = *path;
    } else if (way == 0) {
        first_way(path);
    } else if (way == 1) {
        second_way(path);
    } else {
        third_way(path);
    }
}

// NOLINTEND(misc-no-recursion)

static void check(const moat_leak *leak, void *unused) {
    (void)unused;
    const struct path *path = leak->block;
    REQUIRE(leak->depth > path->length && strcmp(leak->function, "malloc") == 0);
    for (size_t index = 0; index < path->length; index++) {
        REQUIRE(leak->frames[path->length - index] == path->returns[index] - 1);
    }
}

MOAT_SCENARIO(each_block_has_the_stack_of_its_own_call) {
    uint64_t seed = 1;
    set_options("trace_depth=32");
    moat_stretch stretch = moat_trace_begin();
    for (size_t call = 0; call < CALLS; call++) {
        descend(&(struct path){.choices = next_random(&seed), .length = 1 + call % LONGEST_PATH});
    }
    moat_trace_end(&stretch);
    REQUIRE_AT_LEAST(moat_leaks_walk(NULL, &stretch, check, NULL), CALLS - 20);
}
