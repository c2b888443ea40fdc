// moat_try.
#include <alloca.h>
#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "crashes.h"

static void quietly(void) {
    set_options("report=none");
}

static void set_errno(void *value) {
    REQUIRE_EQUAL(errno, EDOM);
    errno = *(int *)value;
}

MOAT_SCENARIO(work_that_passes_gives_zero_and_keeps_its_errno) {
    errno = EDOM;
    REQUIRE_EQUAL(moat_try(set_errno, &(int){ERANGE}), 0);
    REQUIRE_EQUAL(errno, ERANGE);
}

static void require_each_signal(void) {
    REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGSEGV);
    REQUIRE_EQUAL(moat_try(read_byte, page_past_end_of_file()), SIGBUS);
    REQUIRE_EQUAL(moat_try(run_illegal_instruction, NULL), SIGILL);
    REQUIRE_EQUAL(moat_try(overflow_stack, NULL), SIGSEGV);
}

MOAT_SCENARIO(each_fault_is_reported_and_gives_its_signal) {
    expect_report("moat: null-pointer");
    for (size_t count = 0; count < 3; count++) {
        expect_report("moat: fault");
    }
    require_each_signal();
#if defined(__x86_64__)
    expect_report("moat: fault");
    REQUIRE_EQUAL(moat_try(divide_by_zero, NULL), SIGFPE);
#endif
}

MOAT_SCENARIO(without_the_fault_handler_it_recovers_in_silence) {
    set_options("fault_handler=off");
    require_each_signal();
}

static void break_canary(void *unused) {
    (void)unused;
    char *block = opaque_pointer(malloc(40));
    write_byte(block + 40);
    block[41] = 2;
    free(block);
}

static void call_abort(void *unused) {
    (void)unused;
    abort();
}

MOAT_SCENARIO(an_abort_gives_sigabrt_again_and_again) {
    quietly();
    for (size_t round = 0; round < 3; round++) {
        REQUIRE_EQUAL(moat_try(call_abort, NULL), SIGABRT);
        REQUIRE_EQUAL(moat_try(break_canary, NULL), SIGABRT);
    }
    REQUIRE_EQUAL(outcome_of(call_abort, NULL)->status, 128 + SIGABRT);
    _exit(0); // the heap is damaged on purpose
}

static void nest(void *depth) { // NOLINT(misc-no-recursion)
    size_t left = (size_t)depth;
    if (left != 0) {
        REQUIRE_EQUAL(moat_try(read_byte, &left), 0);
        REQUIRE_EQUAL(moat_try(nest, (void *)(left - 1)), left % 2 ? SIGSEGV : SIGILL);
    }
    (left % 2 ? run_illegal_instruction : write_byte)(NULL);
}

MOAT_SCENARIO(the_innermost_returns_and_the_outer_still_work) {
    quietly();
    REQUIRE_EQUAL(moat_try(nest, (void *)100), SIGSEGV);
    REQUIRE_EQUAL(outcome_of(write_byte, NULL)->status, 128 + SIGSEGV);
}

static void nest_for_ever(void *recoveries) {
    *(size_t *)recoveries += moat_try(nest_for_ever, recoveries) == SIGSEGV;
}

static void *nest_at_each_alignment(void *unused) {
    for (size_t shift = 0; shift < 64; shift++) {
        size_t recoveries = 0;
        opaque_pointer(alloca(1));
        nest_for_ever(&recoveries);
        REQUIRE_EQUAL(recoveries, 1);
    }
    return unused;
}

MOAT_SCENARIO(it_may_itself_overflow_the_stack) {
    quietly();
    run_on_thread(nest_at_each_alignment, NULL);
}

static void change_state_and_fault(void *unused) {
    change_mask(SIG_BLOCK, SIGUSR1);
    change_mask(SIG_UNBLOCK, SIGUSR2);
    fesetround(FE_DOWNWARD);
    write_byte(unused);
}

MOAT_SCENARIO(the_signal_mask_and_rounding_come_back) {
    quietly();
    change_mask(SIG_BLOCK, SIGUSR2);
    fesetround(FE_UPWARD);
    volatile double third = 1.0 / (double)opaque_size(3);
    REQUIRE_EQUAL(moat_try(change_state_and_fault, NULL), SIGSEGV);
    REQUIRE(!is_blocked(SIGUSR1) && is_blocked(SIGUSR2) && !is_blocked(SIGSEGV));
    REQUIRE(fegetround() == FE_UPWARD && third == 1.0 / (double)opaque_size(3));
}

MOAT_SCENARIO(a_thread_that_blocks_the_signal_recovers_too) {
    quietly();
    change_mask(SIG_BLOCK, SIGSEGV);
    REQUIRE(moat_try(write_byte, NULL) == SIGSEGV && is_blocked(SIGSEGV));
    REQUIRE(moat_try(read_byte, "") == 0 && is_blocked(SIGSEGV));
}

MOAT_SCENARIO(ten_thousand_recoveries_leave_memory_flat) {
    quietly();
    REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGSEGV);
    size_t resident = resident_bytes();
    size_t mapped = mapped_bytes();
    for (size_t round = 0; round < 10000; round++) {
        REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGSEGV);
    }
    REQUIRE_AT_MOST(resident_bytes(), resident + 256 * KIB);
    REQUIRE_AT_MOST(mapped_bytes(), mapped + 256 * KIB);
}

static void *recover_repeatedly(void *rounds) {
    for (size_t round = 0; round < (size_t)rounds; round++) {
        REQUIRE_EQUAL(moat_try(overflow_stack, NULL), SIGSEGV);
        REQUIRE_EQUAL(moat_try(run_illegal_instruction, NULL), SIGILL);
    }
    return NULL;
}

MOAT_SCENARIO(many_threads_recover_at_once) {
    quietly();
    pthread_t threads[16];
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        threads[index] =
            start_thread_with_stack(recover_repeatedly, (void *)50, 16 * KIB << index % 4);
    }
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        join_thread(threads[index]);
    }
}

MOAT_SCENARIO(a_thread_that_ends_gives_its_alternate_stack_back) {
    quietly();
    run_on_thread(recover_repeatedly, (void *)1);
    size_t mapped = mapped_bytes();
    for (size_t round = 0; round < 200; round++) {
        run_on_thread(recover_repeatedly, (void *)1);
    }
    REQUIRE_AT_MOST(mapped_bytes(), mapped + MIB);
}

// Every level takes a lock, for its large block.
static void allocate_all_the_way_down(void *seed) { // NOLINT(misc-no-recursion)
    size_t size = sample_sizes[next_random(seed) % SAMPLE_SIZE_COUNT] % (256 * KIB);
    free(opaque_pointer(malloc(size)));
    free(opaque_pointer(malloc(200 * KIB)));
    if (opaque_pointer(alloca(400)) != NULL) {
        allocate_all_the_way_down(seed);
    }
    opaque_pointer(seed);
}

static void *overflow_at_each_alignment(void *unused) {
    for (uint64_t seed = 1; seed <= 256; seed++) {
        uint64_t random = seed;
        opaque_pointer(alloca(1));
        REQUIRE_EQUAL(moat_try(allocate_all_the_way_down, &random), SIGSEGV);
    }
    churn(1, 500);
    return unused;
}

MOAT_SCENARIO(an_overflow_inside_malloc_leaves_no_lock_held) {
    quietly();
    const char *const settings[] = {"preset=default", "preset=debug", "preset=strict,sample=20"};
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        set_options(settings[index]);
        join_thread(start_thread_with_stack(overflow_at_each_alignment, NULL, 32 * KIB));
        churn(2, 500);
    }
}

static volatile size_t handler_calls;

static void give_up(int number, siginfo_t *details, void *context) {
    (void)details, (void)context;
    handler_calls++;
    signal(number, SIG_DFL);
}

static void give_up_and_raise(int number, siginfo_t *details, void *context) {
    give_up(number, details, context);
    raise(number);
}

static void give_up_and_abort(int number, siginfo_t *details, void *context) {
    give_up(number, details, context);
    abort();
}

MOAT_SCENARIO(the_programs_handler_goes_first_and_may_give_up) {
    quietly();
    const int flags[] = {0, SA_NODEFER, SA_ONSTACK, SA_ONSTACK | SA_NODEFER};
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        set_handler(SIGSEGV, give_up, flags[index]);
        REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGSEGV);
        set_handler(SIGSEGV, give_up_and_raise, flags[index]);
        REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGSEGV);
        set_handler(SIGSEGV, give_up_and_abort, flags[index]);
        REQUIRE_EQUAL(moat_try(write_byte, NULL), SIGABRT);
    }
    REQUIRE_EQUAL(handler_calls, 3 * COUNT_OF(flags));
}

MOAT_SCENARIO(an_overflow_that_the_programs_handler_has_no_stack_for_is_recovered) {
    quietly();
    set_handler(SIGSEGV, give_up, 0);
    run_on_thread(recover_repeatedly, (void *)3);
    REQUIRE_EQUAL(handler_calls, 0);
}

static jmp_buf way_out;

static void jump_out(void *unused) {
    (void)unused;
    longjmp(way_out, 1);
}

static void jump_out_then_fault(void *unused) {
    if (setjmp(way_out) == 0) {
        moat_try(jump_out, NULL);
        fail_at(__FILE__, __LINE__, "it returned after longjmp had left it");
    }
    write_byte(unused);
}

MOAT_SCENARIO(longjmp_leaves_no_mark_behind) {
    quietly();
    REQUIRE_EQUAL(moat_try(jump_out_then_fault, NULL), SIGSEGV);
    REQUIRE_EQUAL(outcome_of(jump_out_then_fault, NULL)->status, 128 + SIGSEGV);
}

static void end_thread(void *cancels) {
    if (cancels != NULL) {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
    pthread_exit(NULL);
}

static void *end_thread_inside(void *cancels) {
    pthread_cleanup_push(write_byte, NULL);
    moat_try(end_thread, cancels);
    _exit(1);
    pthread_cleanup_pop(false);
}

static void fault_after_thread_ends(void *cancels) {
    run_on_thread(end_thread_inside, cancels);
}

MOAT_SCENARIO(the_end_of_a_thread_leaves_no_mark_behind) {
    REQUIRE_EQUAL(outcome_of(fault_after_thread_ends, NULL)->status, 128 + SIGSEGV);
    REQUIRE_EQUAL(outcome_of(fault_after_thread_ends, "")->status, 128 + SIGSEGV);
}

static void fault_with_cleanup(void *unused) {
    pthread_cleanup_push(call_abort, NULL);
    write_byte(unused);
    pthread_cleanup_pop(false);
}

static void *recover_then_end(void *unused) {
    REQUIRE_EQUAL(moat_try(fault_with_cleanup, NULL), SIGSEGV);
    pthread_exit(unused);
}

MOAT_SCENARIO(cleanup_handlers_of_abandoned_work_never_run) {
    quietly();
    run_on_thread(recover_then_end, NULL);
}

static void fault_in_vfork_child(void *unused) {
    // NOLINTBEGIN(clang-analyzer-*)
    pid_t child = vfork();
    if (child == 0) {
        write_byte(unused);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-*)
    REQUIRE_EQUAL(wait_for(child), 128 + SIGSEGV);
}

static void try_with_vfork(void *unused) {
    REQUIRE_EQUAL(moat_try(fault_in_vfork_child, unused), 0);
    REQUIRE_EQUAL(moat_try(write_byte, unused), SIGSEGV);
}

MOAT_SCENARIO(a_vfork_child_does_not_return_into_its_parent) {
    REQUIRE_EQUAL(outcome_of(try_with_vfork, NULL)->status, 0);
}

static void smash_stack_and_fault(void *unused) {
    memset(opaque_pointer(__builtin_frame_address(0)), 'A', 512);
    write_byte(unused);
    _exit(1);
}

static void try_to_smash(void *unused) {
    opaque_pointer(alloca(KIB));
    moat_try(smash_stack_and_fault, unused);
}

MOAT_SCENARIO(a_mark_that_was_overwritten_is_not_used) {
    const struct outcome *outcome = outcome_of(try_to_smash, NULL);
    REQUIRE_EQUAL(outcome->status, 128 + SIGSEGV);
    REQUIRE_SAID(outcome, "null pointer");
}
