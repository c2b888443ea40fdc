#include "stack/readable.h"

#include "os/pages.h"

#include <sys/auxv.h>

// No system has smaller pages, and a stack may be wanted before page_size is set.
#define SMALLEST_PAGE (4 * KIB)
// A stack pointer further than this below what is proved is taken to be on another stack.
#define LONGEST_PROOF (8 * MIB)

// The pages from `low` to `top` were readable, with no gap, so they are this thread's own stack.
static THREAD_LOCAL struct {
    uintptr_t low;
    uintptr_t top;
    bool reached_guard;
} own;

static const void *first_thread;

__attribute__((constructor(101))) static void note_first_thread(void) {
    first_thread = &own;
}

// The kernel leaves its random bytes above the first stack, and glibc puts the thread-local data
// of every later thread above that thread's stack.
static uintptr_t find_top(void) {
    bool is_first = first_thread == NULL || first_thread == &own;
    return round_up(is_first ? getauxval(AT_RANDOM) : (uintptr_t)&own, SMALLEST_PAGE);
}

SLOW_PATH static void prove_down_to(uintptr_t sp) {
    if (own.top == 0) {
        uintptr_t top = find_top();
        own.low = top;
        __atomic_signal_fence(__ATOMIC_SEQ_CST); // a handler that sees `top` sees `low`
        own.top = top;
    }
    for (uintptr_t low = own.low; sp < low && low - sp <= LONGEST_PROOF && !own.reached_guard;) {
        low -= SMALLEST_PAGE;
        if (page_is_readable((const void *)low)) {
            own.low = low;
        } else {
            own.reached_guard = true;
        }
    }
}

static bool is_proved(uintptr_t sp) {
    return sp >= own.low && sp < own.top;
}

struct readable readable_above(uintptr_t sp) {
    if (UNLIKELY(!is_proved(sp))) {
        prove_down_to(sp);
    }
    uintptr_t start = round_down(sp, SMALLEST_PAGE);
    return (struct readable){start, is_proved(sp) ? own.top - start : SMALLEST_PAGE};
}

struct readable readable_page(uintptr_t address) {
    return (struct readable){round_down(address, SMALLEST_PAGE),
                             page_is_readable((const void *)address) ? SMALLEST_PAGE : 0};
}
