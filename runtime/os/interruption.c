#include "os/interruption.h"

#include "os/pages.h"
#include "os/signal_action.h"
#include "os/signal_mask.h"

#include <limits.h>

// Equals no result, and stays through further stops.
enum { BY_THE_PROGRAM = INT_MIN };

bool interruptions_have_begun;
THREAD_LOCAL volatile int interrupted_result;

// What the system call gave that the thread is returning from, or 0 if it is elsewhere.
static long system_call_result(const mcontext_t *saved) {
#if defined(__x86_64__)
    // The syscall instruction puts its return address in rcx.
    return saved->gregs[REG_RCX] == saved->gregs[REG_RIP] ? saved->gregs[REG_RAX] : 0;
#else
    const uint32_t supervisor_call = 0xd4000001;
    const uint32_t *previous = (const uint32_t *)saved->pc - 1;
    return page_is_readable(previous) && *previous == supervisor_call ? (long)saved->regs[0] : 0;
#endif
}

uint64_t signals_due(const sigset_t *mask) {
    uint64_t due = 0;
    syscall(SYS_rt_sigpending, &due, sizeof due);
    due &= ~(mask->__val[0] | SIGNAL_BIT(STOP_SIGNAL));
    for (uint64_t rest = due; rest != 0; rest &= rest - 1) {
        int signal = __builtin_ctzll(rest) + 1;
        struct signal_action action = signal_action_of(signal);
        if (!signal_action_is_handler(&action)) {
            due &= ~SIGNAL_BIT(signal);
        }
    }
    return due;
}

void interruption_note(const ucontext_t *context) {
    long result = system_call_result(&context->uc_mcontext);
    bool may_be_cut_short = result == -EINTR || (result > 0 && result <= INT_MAX);
    if (may_be_cut_short && interrupted_result != BY_THE_PROGRAM) {
        interrupted_result = signals_due(&context->uc_sigmask) != 0 ? BY_THE_PROGRAM : (int)result;
    }
}
