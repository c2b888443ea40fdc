// sigaction and its kin show the program what they would without Moat.
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "crashes.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGUSR1};
static const unsigned FLAGS = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER | SA_RESTART;

static volatile sig_atomic_t handled;

static void note(int number) {
    handled = number;
}

static struct sigaction action_of(int number) {
    struct sigaction action;
    REQUIRE(sigaction(number, NULL, &action) == 0);
    return action;
}

static void require_action(int number, sighandler_t handler, unsigned flags, bool masks_itself) {
    struct sigaction action = action_of(number);
    REQUIRE(action.sa_handler == handler);
    REQUIRE_EQUAL((unsigned)action.sa_flags & FLAGS, flags);
    REQUIRE_EQUAL(sigismember(&action.sa_mask, number), masks_itself);
}

SCENARIO(at_first_there_is_no_handler_and_no_stack) {
    for (size_t index = 0; index < COUNT_OF(SIGNALS); index++) {
        struct sigaction action = action_of(SIGNALS[index]);
        REQUIRE(action.sa_handler == SIG_DFL && action.sa_flags == 0 && !action.sa_restorer);
    }
    stack_t stack;
    REQUIRE(sigaltstack(NULL, &stack) == 0);
    REQUIRE(stack.ss_flags == SS_DISABLE && stack.ss_sp == NULL && stack.ss_size == 0);
}

SCENARIO(an_alternate_stack_comes_and_goes) {
    static char bytes[64 * 1024];
    stack_t stack;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = bytes, .ss_size = 1}, NULL) == -1 && errno == ENOMEM);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = bytes, .ss_size = sizeof bytes}, &stack) == 0);
    REQUIRE(stack.ss_flags == SS_DISABLE);
    REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack) == 0);
    REQUIRE(stack.ss_sp == bytes && stack.ss_size == sizeof bytes && stack.ss_flags == 0);
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

static void change_moats_duties(uint64_t choice) {
    if (on_moat() && choice % 50 == 0) {
        REQUIRE_EQUAL(moat_try(read_byte, &choice), 0);
    } else if (on_moat() && choice % 10 == 1) {
        set_options(choice % 20 == 1 ? "fault_handler=off" : "fault_handler=on");
    }
}

// The handlers are never run, and there are more of them than Moat has entry points.
SCENARIO(any_action_reads_back_as_it_was_set) {
    struct sigaction model[COUNT_OF(SIGNALS)] = {0};
    uint64_t random = 1;
    for (size_t step = 0; step < 3000; step++) {
        size_t index = next_random(&random) % COUNT_OF(SIGNALS);
        struct sigaction wanted = {.sa_handler = (sighandler_t)(next_random(&random) % 12),
                                   .sa_flags = (int)(next_random(&random) & FLAGS)};
        sigaddset(&wanted.sa_mask, SIGNALS[next_random(&random) % COUNT_OF(SIGNALS)]);
        struct sigaction before;
        REQUIRE(sigaction(SIGNALS[index], &wanted, &before) == 0);
        REQUIRE(before.sa_handler == model[index].sa_handler);
        REQUIRE_EQUAL((unsigned)before.sa_flags & FLAGS, (unsigned)model[index].sa_flags);
        REQUIRE_EQUAL(before.sa_mask.__val[0], model[index].sa_mask.__val[0]);
        model[index] = wanted;
        change_moats_duties(next_random(&random));
    }
}

static void check_older_calls(int number) {
    REQUIRE(signal(number, note) == SIG_DFL);
    require_action(number, note, SA_RESTART, true);
    REQUIRE(siginterrupt(number, true) == 0);
    require_action(number, note, 0, true);
    REQUIRE(bsd_signal(number, SIG_IGN) == note);
    require_action(number, SIG_IGN, 0, true);
    REQUIRE(siginterrupt(number, false) == 0 && ssignal(number, note) == SIG_IGN);
    require_action(number, note, SA_RESTART, true);

    REQUIRE(sysv_signal(number, note) == note);
    require_action(number, note, SA_RESETHAND | SA_NODEFER, false);
    REQUIRE(raise(number) == 0 && handled == number);
    require_action(number, SIG_DFL, SA_RESETHAND | SA_NODEFER, false);

    REQUIRE(sigset(number, SIG_HOLD) == SIG_DFL && is_blocked(number));
    REQUIRE(sigset(number, note) == SIG_HOLD && !is_blocked(number));
    require_action(number, note, 0, false);
    REQUIRE(sigignore(number) == 0 && sigset(number, SIG_DFL) == SIG_IGN);
}

SCENARIO(the_older_calls_keep_their_meanings) {
    for (size_t index = 0; index < COUNT_OF(SIGNALS); index++) {
        check_older_calls(SIGNALS[index]);
    }
}

#define REQUIRE_INVALID(call, failure) REQUIRE((errno = 0, (call) == (failure)) && errno == EINVAL)

SCENARIO(bad_requests_are_refused) {
    const int numbers[] = {-1, 0, SIGKILL, 32, NSIG, 1000}; // glibc keeps 32 for itself
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        REQUIRE_INVALID(sigaction(numbers[index], &(struct sigaction){0}, NULL), -1);
        REQUIRE_INVALID(signal(numbers[index], note), SIG_ERR);
        REQUIRE_INVALID(sysv_signal(numbers[index], note), SIG_ERR);
        REQUIRE_INVALID(sigset(numbers[index], note), SIG_ERR);
        REQUIRE_INVALID(siginterrupt(numbers[index], true), -1);
    }
    REQUIRE_INVALID(signal(SIGSEGV, SIG_ERR), SIG_ERR);
}

ENTRY_POINT(after_exec) {
    REQUIRE(action_of(SIGBUS).sa_handler == SIG_IGN && action_of(SIGSEGV).sa_handler == SIG_DFL);
    REQUIRE(raise(SIGBUS) == 0);
}

SCENARIO(an_ignored_signal_stays_ignored_through_exec_and_spawn) {
    REQUIRE(signal(SIGBUS, SIG_IGN) == SIG_DFL && signal(SIGSEGV, note) == SIG_DFL);
    pid_t child = 0;
    char *arguments[] = {"scenario", "after_exec", NULL};
    REQUIRE(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
    REQUIRE_EQUAL(wait_for(child), 0);
    REQUIRE(action_of(SIGSEGV).sa_handler == note);
    restart_at("after_exec");
}

static void require_inherited_handler(void) {
    REQUIRE(raise(SIGSEGV) == 0 && handled == SIGSEGV);
}

SCENARIO(a_child_has_dispositions_of_its_own) {
    REQUIRE(signal(SIGSEGV, note) == SIG_DFL);
    REQUIRE_EQUAL(run_in_child(require_inherited_handler), 0);
    // NOLINTBEGIN(clang-analyzer-*): as Python's subprocess module does
    pid_t child = vfork();
    if (child == 0) {
        _exit(signal(SIGSEGV, SIG_DFL) != note || action_of(SIGSEGV).sa_handler != SIG_DFL);
    }
    // NOLINTEND(clang-analyzer-*)
    REQUIRE_EQUAL(wait_for(child), 0);
    REQUIRE(action_of(SIGSEGV).sa_handler == note);
    require_inherited_handler();
}

static void send_to_self(void *number) {
    kill(getpid(), *(int *)number);
}

SCENARIO(a_sent_signal_kills_in_silence) {
    for (size_t index = 0; index < COUNT_OF(SIGNALS); index++) {
        const struct outcome *outcome = outcome_of(send_to_self, (void *)&SIGNALS[index]);
        REQUIRE_EQUAL(outcome->status, 128 + SIGNALS[index]);
        REQUIRE_EQUAL(strlen(outcome->errors), 0);
    }
}

SCENARIO(ignoring_a_fault_does_not_survive_it) {
    REQUIRE(signal(SIGSEGV, SIG_IGN) == SIG_DFL);
    REQUIRE_EQUAL(outcome_of(read_byte, mapped_page(PROT_NONE))->status, 128 + SIGSEGV);
}
