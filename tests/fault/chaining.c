// The program's handlers run as the kernel would run them. Each check is made twice on Moat,
// because the first moat_try changes how a signal reaches them.
#include <errno.h>
#include <execinfo.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "crashes.h"

static char *page;
static char program_stack[64 * 1024];

static volatile struct {
    size_t count;
    void *address;
    int code;
    char *stack;
    bool blocked_itself;
    bool blocked_other;
} seen;

static void check_both_ways(void (*check)(void)) {
    page = mapped_page(PROT_NONE);
    check();
    if (on_moat()) {
        REQUIRE_EQUAL(moat_try(read_byte, program_stack), 0);
        check();
    }
}

// Takes over the usual macro, which is what CMake looks for.
#undef SCENARIO
#define SCENARIO(name)                 \
    static void check_##name(void);    \
    ENTRY_POINT(name) {                \
        check_both_ways(check_##name); \
    }                                  \
    static void check_##name(void)

static void open_page(int number, siginfo_t *details, void *context) {
    (void)context;
    seen.count++;
    seen.address = details->si_addr;
    seen.code = details->si_code;
    seen.stack = __builtin_frame_address(0);
    seen.blocked_itself = is_blocked(number);
    seen.blocked_other = is_blocked(SIGUSR1);
    REQUIRE(mprotect(page, page_size(), PROT_READ | PROT_WRITE) == 0);
}

static void fault_once(void) {
    seen.count = 0;
    REQUIRE(mprotect(page, page_size(), PROT_NONE) == 0);
    errno = EDOM;
    write_byte(page + 5);
    REQUIRE_EQUAL(errno, EDOM);
    REQUIRE_EQUAL(seen.count, 1);
}

static void require_it_ran_just_below(void) {
    REQUIRE_AT_MOST((size_t)((char *)__builtin_frame_address(0) - seen.stack), 32 * KIB);
}

static void set_program_stack(void) {
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = program_stack, .ss_size = sizeof program_stack},
                        NULL) == 0);
}

SCENARIO(a_handler_gets_the_details_and_repairs_the_fault) {
    set_handler(SIGSEGV, open_page, 0);
    fault_once();
    REQUIRE(seen.address == page + 5 && seen.code == SEGV_ACCERR);
    REQUIRE(seen.blocked_itself && !seen.blocked_other && !is_blocked(SIGSEGV));
}

SCENARIO(a_handler_without_onstack_stays_on_the_threads_stack) {
    set_handler(SIGSEGV, open_page, 0);
    fault_once();
    require_it_ran_just_below();
    set_program_stack();
    fault_once();
    require_it_ran_just_below();
}

SCENARIO(a_handler_with_onstack_runs_on_the_programs_stack) {
    set_program_stack();
    set_handler(SIGSEGV, open_page, SA_ONSTACK);
    fault_once();
    REQUIRE_AT_MOST((size_t)(seen.stack - program_stack), sizeof program_stack);
}

SCENARIO(nodefer_and_the_mask_are_honoured) {
    struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaddset(&action.sa_mask, SIGUSR1);
    REQUIRE(sigaction(SIGSEGV, &action, NULL) == 0);
    fault_once();
    REQUIRE(!seen.blocked_itself && seen.blocked_other && !is_blocked(SIGUSR1));
}

SCENARIO(resethand_runs_the_handler_once) {
    set_handler(SIGSEGV, open_page, (int)SA_RESETHAND);
    fault_once();
    struct sigaction action;
    REQUIRE(sigaction(SIGSEGV, NULL, &action) == 0);
    REQUIRE(action.sa_handler == SIG_DFL && (action.sa_flags & SA_RESETHAND));
    REQUIRE_EQUAL(outcome_of(write_byte, page + page_size())->status, 128 + SIGSEGV);
}

static void scribble(int number, siginfo_t *details, void *context) {
    (void)number, (void)details, (void)context;
    char bytes[8192];
    write_pattern(bytes, sizeof bytes);
}

static void open_page_after_another_signal(int number, siginfo_t *details, void *context) {
    raise(SIGUSR2);
    open_page(number, details, context);
    ((ucontext_t *)context)->uc_sigmask.__val[0] ^= 1UL << (SIGUSR1 - 1);
}

SCENARIO(the_context_outlasts_a_nested_signal_and_may_be_changed) {
    set_handler(SIGUSR2, scribble, SA_ONSTACK);
    set_handler(SIGSEGV, open_page_after_another_signal, 0);
    REQUIRE(mprotect(page, page_size(), PROT_NONE) == 0);
    double in_a_register = (double)opaque_size(3) / 2;
    *(volatile double *)page = in_a_register;
    REQUIRE(*(volatile double *)page == 1.5 && seen.address == page);
    REQUIRE(is_blocked(SIGUSR1));
    change_mask(SIG_UNBLOCK, SIGUSR1);
}

static sigjmp_buf way_out;
static void *caller_of_fault;

static void jump_out(int number) {
    void *frames[8];
    int depth = backtrace(frames, COUNT_OF(frames));
    // The handler, the kernel's return path, the fault, and its caller.
    caller_of_fault = depth > 3 ? frames[3] : NULL;
    siglongjmp(way_out, number);
}

static __attribute__((noinline)) void fault_by(void (*work)(void *), void *argument) {
    work(argument);
    fail_at(__FILE__, __LINE__, "no fault");
}

static void require_jump(int number, void (*work)(void *), void *argument) {
    REQUIRE(signal(number, jump_out) != SIG_ERR);
    if (sigsetjmp(way_out, true) == 0) {
        fault_by(work, argument);
    }
    REQUIRE_AT_MOST((uintptr_t)caller_of_fault - (uintptr_t)fault_by, 64);
    REQUIRE(!is_blocked(number));
}

SCENARIO(a_handler_sees_no_extra_frame_and_may_jump_out) {
    require_jump(SIGSEGV, read_byte, page);
    require_jump(SIGBUS, read_byte, page_past_end_of_file());
    require_jump(SIGILL, run_illegal_instruction, NULL);
}

static struct sigaction displaced;

static void pass_on(int number, siginfo_t *details, void *context) {
    displaced.sa_sigaction(number, details, context);
    seen.code = 0;
}

int __sigaction(int number, const struct sigaction *wanted, struct sigaction *before);

SCENARIO(a_handler_that_was_set_behind_moats_back_can_chain) {
    set_handler(SIGSEGV, open_page, 0);
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    REQUIRE(__sigaction(SIGSEGV, &action, &displaced) == 0);
    REQUIRE(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_sigaction == pass_on);
    fault_once();
    REQUIRE(seen.address == page + 5 && seen.code == 0);
}

static void end_quietly(int number, siginfo_t *details, void *context) {
    (void)number, (void)details, (void)context;
    syscall(SYS_exit, 0);
}

static void fault_in_strict_confinement(void *address) {
    set_handler(SIGSEGV, end_quietly, SA_ONSTACK);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) {
        _exit(EPERM);
    }
    write_byte(address);
}

SCENARIO(a_fault_reaches_the_handler_without_a_system_call) {
    int status = outcome_of(fault_in_strict_confinement, NULL)->status;
    if (status == EPERM) {
        skip_because("this process has a seccomp filter already");
    }
    REQUIRE_EQUAL(status, 0);
    REQUIRE_EQUAL(outcome_of(fault_in_strict_confinement, page)->status, 0);
}

SCENARIO(a_sent_signal_reaches_the_handler) {
    set_handler(SIGFPE, open_page, 0);
    REQUIRE(raise(SIGFPE) == 0 && seen.code == SI_TKILL);
}

static void overflow_under_a_handler(void *unused) {
    set_handler(SIGSEGV, open_page, 0);
    overflow_stack(unused);
}

SCENARIO(a_handler_without_onstack_cannot_catch_a_stack_overflow) {
    REQUIRE_EQUAL(outcome_of(overflow_under_a_handler, NULL)->status, 128 + SIGSEGV);
}
