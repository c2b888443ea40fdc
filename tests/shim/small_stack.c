// Nothing overflows a 16 KiB stack, not even a report.
#include <alloca.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

#include "support/support.h"

static const size_t STACK_SIZE = 16 * KIB;
static void (*small_stack_work)(void);

// Where the system's least stack is larger, the excess is used up first.
static void *enter_small_stack(void *unused) {
    size_t least = (size_t)PTHREAD_STACK_MIN;
    opaque_pointer(alloca(least > STACK_SIZE ? least - STACK_SIZE : 1));
    small_stack_work();
    return unused;
}

static void run_on_small_stack(void (*work)(void)) {
    small_stack_work = work;
    join_thread(start_thread_with_stack(enter_small_stack, NULL, STACK_SIZE));
}

static void take_every_path(void) {
    churn(1, 5000);
    free_batch(allocate_batch(16 * MIB, 500));
    free(realloc(patterned_block(MIB), 40 * MIB));
    malloc_trim(0);
    require_expected_allocator();
}

SCENARIO(allocation_fits) {
    run_on_small_stack(take_every_path);
}

static void free_twice(void) {
    void *block = malloc(40);
    free(opaque_pointer(block));
    free(block);
}

MOAT_SCENARIO(the_report_of_a_double_free_fits) {
    expect_report("moat: double-free blocked:");
    run_on_small_stack(free_twice);
}

static void overflow_and_free(void) {
    char *block = opaque_pointer(malloc(40));
    block[40] = 0;
    free(block);
}

static void overflow_on_small_stack(void) {
    run_on_small_stack(overflow_and_free);
}

MOAT_SCENARIO(the_report_of_a_broken_canary_fits) {
    expect_report("moat: corruption");
    REQUIRE_EQUAL(run_in_child(overflow_on_small_stack), 128 + SIGABRT);
}
