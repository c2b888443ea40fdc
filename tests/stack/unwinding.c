// Sound stacks, with glibc's backtrace() as the reference. Built in several ways.
#include "frames.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

enum shape { PLAIN, LARGE, VARIABLE, ALIGNED, ALIGNED_AND_VARIABLE, SORTING, SHAPES };

static uint64_t seed = 1;
static size_t calls_left;
static void (*const shapes[SHAPES])(void);

static void descend(void) {
    if (calls_left-- == 0) {
        require_stack_as_glibc();
    } else {
        shapes[next_random(&seed) % SHAPES]();
    }
    KEEP_FRAME();
}

#define SHAPE(name, locals)            \
    APART static void name(void) {     \
        locals;                        \
        opaque_pointer((void *)local); \
        descend();                     \
        opaque_pointer((void *)local); \
    }

SHAPE(plain, char local[1])
SHAPE(large, char local[40000])
SHAPE(variable, char *local = alloca(next_random(&seed) % 5000 + 1))
SHAPE(aligned, _Alignas(256) char local[8])
SHAPE(aligned_and_variable, _Alignas(64) char local[8]; opaque_pointer(alloca(opaque_size(40))))

static int compare(const void *first, const void *second) {
    descend();
    return first != second;
}

APART static void sorting(void) {
    qsort((char[2]){0}, 2, 1, compare);
    KEEP_FRAME();
}

static void (*const shapes[SHAPES])(void) = {plain,  large, variable, aligned, aligned_and_variable,
                                             sorting};

static void descend_at_random(void) {
    size_t before = comparisons_made();
    for (size_t round = 0; round < 100; round++) {
        calls_left = round % 24;
        descend();
    }
    REQUIRE_EQUAL(comparisons_made() - before, 100);
}

static void *descend_on_thread(void *unused) {
    descend_at_random();
    return unused;
}

SCENARIO(frames_of_every_shape) {
    descend_at_random();
    join_thread(start_thread_with_stack(descend_on_thread, NULL, 4 * MIB));
}

static void handle(int signal) {
    if (signal == SIGUSR1) {
        REQUIRE(raise(SIGUSR2) == 0);
    }
    descend_at_random();
}

SCENARIO(nested_signal_handlers_on_either_stack) {
    stack_t other = {.ss_sp = malloc(4 * MIB), .ss_size = 4 * MIB};
    REQUIRE(sigaltstack(&other, NULL) == 0);
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL) == 0);
    REQUIRE(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK},
                      NULL) == 0);
    REQUIRE(raise(SIGUSR1) == 0);
    REQUIRE_EQUAL(comparisons_made(), 200);
}

static struct stack stack;

static void be_coroutine(void) {
    capture_here(&stack);
    KEEP_FRAME();
}

SCENARIO(a_coroutine_ends_where_it_began) {
    static ucontext_t home;
    static ucontext_t coroutine;
    char room[64 * KIB]; // the frames above it are no callers of the coroutine
    REQUIRE(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    coroutine.uc_link = &home;
    makecontext(&coroutine, be_coroutine, 0);
    REQUIRE(swapcontext(&home, &coroutine) == 0);
    REQUIRE_EQUAL(stack.depth, 2);
}

static void *capture_on_thread(void *unused) {
    errno = EDOM;
    capture_here(&stack);
    REQUIRE(record_here() != 0);
    REQUIRE_EQUAL(errno, EDOM);
    return unused;
}

SCENARIO(the_first_capture_fits_the_smallest_thread_and_keeps_errno) {
    join_thread(start_thread_with_stack(capture_on_thread, NULL, PTHREAD_STACK_MIN));
    REQUIRE_EQUAL(stack.depth, 3);
}

SCENARIO(a_return_address_that_is_not_met_is_the_only_frame) {
    stack_capture(&stack, (const char *)sorting + 1);
    REQUIRE_EQUAL(stack.depth, 1);
    REQUIRE(frame_is_at(stack.frames[0], (uintptr_t)sorting));
    REQUIRE(stack.frames[0].image->path[0] == '/');
}
