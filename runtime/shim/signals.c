// moat_try, and each way that libc offers to set a handler or an alternate stack. They are written
// out, because glibc's call its own sigaction directly, and have no other names in a static
// program.
#include "moat.h"

#include "fault/disposition.h"
#include "fault/fault.h"
#include "fault/signal_stack.h"
#include "os/signal_mask.h"
#include "shim/own.h"
#include "shim/process.h"
#include "shim/thread.h"

#include <errno.h>

// The signals that siginterrupt has told signal not to give SA_RESTART.
static uint64_t interrupting;

EXPORT int moat_try(void (*work)(void *), void *arg) {
    process_ensure_started();
    struct moat_heap *heap = thread_heap;
    int signal = fault_try(work, arg);
    if (signal != 0 && thread_heap != heap) { // no scope guard has run
        thread_use_heap(private_is_live(heap) ? heap : NULL);
    }
    return signal;
}

static int set_action(int number, const struct sigaction *wanted, struct sigaction *before) {
    return disposition_exchange(number, wanted, before);
}

static int set_stack(const stack_t *wanted, stack_t *before) {
    return signal_stack_exchange(wanted, before);
}

static sighandler_t exchange_handler(int number, struct sigaction *action) {
    if (action->sa_handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction before;
    return set_action(number, action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

static sighandler_t set_lasting_handler(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler};
    if (sigaddset(&action.sa_mask, number) != 0) {
        return SIG_ERR;
    }
    action.sa_flags = PEEK(interrupting) & SIGNAL_BIT(number) ? 0 : SA_RESTART;
    return exchange_handler(number, &action);
}

static sighandler_t set_handler_once(int number, sighandler_t handler) {
    int flags = (int)(SA_RESETHAND | SA_NODEFER | SA_INTERRUPT);
    return exchange_handler(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags});
}

static sighandler_t set_handler_or_hold(int number, sighandler_t handler) {
    sigset_t only;
    sigset_t blocked;
    struct sigaction action = {.sa_handler = handler};
    struct sigaction before;
    bool holds = handler == SIG_HOLD;
    sigemptyset(&only);
    if (sigaddset(&only, number) != 0 || set_action(number, holds ? NULL : &action, &before) != 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) != 0) {
        return SIG_ERR;
    }
    return sigismember(&blocked, number) ? SIG_HOLD : before.sa_handler;
}

static int set_interrupting(int number, int interrupts) {
    struct sigaction action;
    if (set_action(number, NULL, &action) != 0) {
        return -1;
    }
    if (interrupts) {
        __atomic_fetch_or(&interrupting, SIGNAL_BIT(number), __ATOMIC_RELAXED);
        action.sa_flags &= ~SA_RESTART;
    } else {
        __atomic_fetch_and(&interrupting, ~SIGNAL_BIT(number), __ATOMIC_RELAXED);
        action.sa_flags |= SA_RESTART;
    }
    return set_action(number, &action, NULL);
}

EXPORT_AS(set_action, sigaction);
EXPORT_AS(set_stack, sigaltstack);
EXPORT_AS(set_lasting_handler, signal);
EXPORT_AS(set_lasting_handler, bsd_signal);
EXPORT_AS(set_lasting_handler, ssignal);
EXPORT_AS(set_handler_once, sysv_signal);
EXPORT_AS(set_handler_once, __sysv_signal);
EXPORT_AS(set_handler_or_hold, sigset);
EXPORT_AS(set_interrupting, siginterrupt);
