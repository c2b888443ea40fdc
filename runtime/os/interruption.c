#include "os/interruption.h"

#include "os/pages.h"
#include "os/signal_action.h"
#include "os/signal_mask.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>

// Equals no result, and stays through further stops.
enum { BY_THE_PROGRAM = INT_MIN };
enum { OUR_VALUE = 0x6d6f6174, NO_CALL = -1 };

bool interruptions_have_begun;
THREAD_LOCAL volatile int interrupted_result;
static THREAD_LOCAL volatile int errno_before;

// As from a timer, because execve discards those. Any other would kill the new program.
int interruption_send(pid_t process, pid_t thread) {
    siginfo_t details = {.si_signo = STOP_SIGNAL, .si_code = SI_TIMER};
    details.si_value.sival_int = OUR_VALUE;
    return syscall(SYS_rt_tgsigqueueinfo, process, thread, STOP_SIGNAL, &details) == 0 ? 0 : errno;
}

bool interruption_is_ours(const siginfo_t *details) {
    return details->si_code == SI_TIMER && details->si_value.sival_int == OUR_VALUE;
}

// A system call that the kernel has set up to be made again.
struct repeat {
    long number; // or NO_CALL
    long second_argument;
};

#if defined(__x86_64__)
// The syscall instruction puts its return address in rcx.
enum { CALL_BYTES = 2 };

// What the system call gave that the thread is returning from, or 0 if it is elsewhere.
static long system_call_result(const mcontext_t *saved) {
    return saved->gregs[REG_RCX] == saved->gregs[REG_RIP] ? saved->gregs[REG_RAX] : 0;
}

static struct repeat repeat_in(const mcontext_t *saved) {
    bool is_rewound = saved->gregs[REG_RCX] == saved->gregs[REG_RIP] + CALL_BYTES;
    return (struct repeat){is_rewound ? saved->gregs[REG_RAX] : NO_CALL, saved->gregs[REG_RSI]};
}

static void fail_repeat(mcontext_t *saved) {
    saved->gregs[REG_RIP] += CALL_BYTES;
    saved->gregs[REG_RAX] = -EINTR;
}
#else
enum { CALL_BYTES = 4 };

static bool is_system_call(uintptr_t address) {
    const uint32_t supervisor_call = 0xd4000001;
    return page_is_readable((void *)address) && *(const uint32_t *)address == supervisor_call;
}

static long system_call_result(const mcontext_t *saved) {
    return is_system_call(saved->pc - CALL_BYTES) ? (long)saved->regs[0] : 0;
}

static struct repeat repeat_in(const mcontext_t *saved) {
    return (struct repeat){is_system_call(saved->pc) ? (long)saved->regs[8] : NO_CALL,
                           (long)saved->regs[1]};
}

static void fail_repeat(mcontext_t *saved) {
    saved->pc += CALL_BYTES;
    saved->regs[0] = (uint64_t)-EINTR;
}
#endif

// Others, such as clone, are repeated whatever the handler's flags say.
static bool heeds_restart_flag(struct repeat call) {
    static const short always[] = {
        SYS_read,    SYS_readv,    SYS_write,   SYS_writev,       SYS_recvfrom,
        SYS_recvmsg, SYS_recvmmsg, SYS_sendto,  SYS_sendmsg,      SYS_sendmmsg,
        SYS_accept,  SYS_accept4,  SYS_connect, SYS_wait4,        SYS_waitid,
        SYS_flock,   SYS_openat,   SYS_splice,  SYS_mq_timedsend, SYS_mq_timedreceive,
    };
    int command = (int)call.second_argument;
    if (call.number == SYS_futex) {
        command &= FUTEX_CMD_MASK;
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    }
    bool heeds = call.number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW);
    for (size_t index = 0; index < COUNT_OF(always); index++) {
        heeds |= call.number == always[index];
    }
    return heeds;
}

// Of those that are due, the ones whose action has none of these flags.
static uint64_t due_without(uint64_t mask, unsigned long flags) {
    uint64_t due = 0;
    syscall(SYS_rt_sigpending, &due, sizeof due);
    due &= ~(mask | SIGNAL_BIT(STOP_SIGNAL));
    for (uint64_t rest = due; rest != 0; rest &= rest - 1) {
        int signal = __builtin_ctzll(rest) + 1;
        struct signal_action action = signal_action_of(signal);
        if (!signal_action_is_handler(&action) || (action.flags & flags)) {
            due &= ~SIGNAL_BIT(signal);
        }
    }
    return due;
}

uint64_t signals_due(uint64_t mask) {
    return due_without(mask, 0);
}

void interruption_note(ucontext_t *context, int error) {
    bool is_settled = interrupted_result == BY_THE_PROGRAM;
    uint64_t mask = context->uc_sigmask.__val[0];
    long result = system_call_result(&context->uc_mcontext);
    if (heeds_restart_flag(repeat_in(&context->uc_mcontext)) &&
        due_without(mask, SA_RESTART) != 0) {
        fail_repeat(&context->uc_mcontext); // as that signal would have, had it come first
        interrupted_result = BY_THE_PROGRAM;
    } else if (result == -EINTR || (result > 0 && result <= INT_MAX)) {
        errno_before = error;
        interrupted_result = is_settled || signals_due(mask) != 0 ? BY_THE_PROGRAM : (int)result;
    }
}

bool interruption_take_note(long result) {
    int noted = interrupted_result;
    interrupted_result = 0; // this may be a signal handler, above another wrapper
    if (result >= 0) {
        return noted == result;
    }
    if (noted == -EINTR) {
        errno = errno_before;
    }
    return noted == -EINTR;
}
