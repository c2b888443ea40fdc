// A program whose malloc only counts and passes the call on, as profilers do.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

void *__libc_malloc(size_t size);

static size_t malloc_calls, free_calls;

// The two usual ways to reach the allocator underneath: its alias, and RTLD_NEXT.
void *malloc(size_t size) {
    malloc_calls++;
    return __libc_malloc(size);
}

void free(void *block) {
    static void (*next_free)(void *);
    if (next_free == NULL) {
        next_free = FIND_FUNCTION(RTLD_NEXT, free);
    }
    free_calls++;
    next_free(block);
}

SCENARIO(the_wrapper_sees_each_call_once_and_the_allocator_serves_it) {
    free(malloc(1));
    malloc_calls = free_calls = 0;
    char *text = strdup("text");
    require_live_block(text, 5);
    free(opaque_pointer(text));
    require_freed(text);
    REQUIRE_EQUAL(malloc_calls, 1);
    REQUIRE_EQUAL(free_calls, 1);
    churn(1, 2000);
}
