#include "inspect/halt.h"

#include "os/interruption.h"
#include "os/signal_action.h"
#include "os/task.h"

#include <limits.h>
#include <linux/futex.h>

#if defined(__x86_64__)
enum { RED_ZONE = 128 };
#define STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])
#else
enum { RED_ZONE = 0 };
#define STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.sp)
#endif

enum { OUR_VALUE = 0x6d6f6174, HEAD_START_NAPS = 100, HEAD_START_NAP_MICROSECONDS = 200 };

static void (*glibc_handler)(int, siginfo_t *, void *);

// The latest arrival. The list ends in `nobody`, and is NULL while the gate is open.
static struct arrival *gate;
static struct arrival nobody;
static uint32_t openings; // a futex

// These only say when to wake the stopping thread. The list is what counts.
static uint32_t arrived; // a futex
static uint32_t awaited;

// The stopping thread's way through the list: from `next` to `end`, then from the gate to `start`.
static struct {
    const struct arrival *start, *next, *end;
    uint32_t given;
} walk;

static void futex(uint32_t *word, int operation, uint32_t value, long microseconds) {
    struct timespec limit = {.tv_nsec = microseconds * 1000};
    syscall(SYS_futex, word, operation, value, microseconds != 0 ? &limit : NULL);
}

// The kernel's frame reaches from the context to the top of the stack that it was put on.
static struct stretch frame_of(const ucontext_t *context) {
    uintptr_t start = (uintptr_t)context;
    uintptr_t interrupted = STACK_POINTER(context);
    uintptr_t bottom = (uintptr_t)context->uc_stack.ss_sp;
    uintptr_t top = bottom + context->uc_stack.ss_size;
    bool has_switched = bottom <= start && start < top && (interrupted < start || interrupted > top);
    return (struct stretch){start, has_switched ? top : interrupted};
}

static void wait_at_gate(const ucontext_t *context) {
    struct arrival self = {
        .earlier = PEEK(gate),
        .id = (pid_t)task_thread_id(),
        .mask = &context->uc_sigmask,
        .thread = {STACK_POINTER(context) - RED_ZONE, pthread_self(), frame_of(context)},
    };
    do { // pairs with each acquire of `gate`
        if (self.earlier == NULL) {
            return;
        }
    } while (!__atomic_compare_exchange_n(&gate, &self.earlier, &self, false, __ATOMIC_RELEASE,
                                          __ATOMIC_RELAXED));
    // Pairs with halt_await: it sees this count, or this sees its goal.
    if (__atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST) >=
        __atomic_load_n(&awaited, __ATOMIC_SEQ_CST)) {
        futex(&arrived, FUTEX_WAKE_PRIVATE, 1, 0);
    }
    for (;;) { // these pair with wake_released and release
        uint32_t seen = __atomic_load_n(&openings, __ATOMIC_ACQUIRE);
        if (__atomic_load_n(&self.is_released, __ATOMIC_ACQUIRE)) {
            return;
        }
        futex(&openings, FUTEX_WAIT_PRIVATE, seen, 0);
    }
}

// glibc's own signal halts the thread too, because none is sent to a thread that has one pending.
static void on_signal(int signal, siginfo_t *details, void *context) {
    int saved_errno = errno;
    bool is_ours = details->si_code == SI_TIMER && details->si_value.sival_int == OUR_VALUE;
    if (!is_ours) {
        PEEK(glibc_handler)(signal, details, context);
    }
    wait_at_gate(context);
    if (is_ours) {
        interruption_note(context);
    }
    errno = saved_errno;
}

// glibc's restorer stays, which every unwinder knows.
bool halt_install(void) {
    struct signal_action action = signal_action_of(STOP_SIGNAL);
    if (action.handler == on_signal) {
        return true;
    }
    if (!signal_action_is_handler(&action)) {
        return false; // the threads are not glibc's
    }
    POKE(interruptions_have_begun, true);
    POKE(glibc_handler, action.handler);
    action.handler = on_signal;
    action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    action.mask = UINT64_MAX;
    return signal_action_set(STOP_SIGNAL, &action);
}

// As from a timer, because execve discards those. Any other would kill the new program.
int halt_send(pid_t process, pid_t thread) {
    siginfo_t details = {.si_signo = STOP_SIGNAL, .si_code = SI_TIMER};
    details.si_value.sival_int = OUR_VALUE;
    return syscall(SYS_rt_tgsigqueueinfo, process, thread, STOP_SIGNAL, &details) == 0 ? 0 : errno;
}

void halt_close_gate(void) {
    walk.start = walk.next = walk.end = &nobody;
    walk.given = 0;
    POKE(arrived, 0);
    POKE(awaited, UINT32_MAX);
    POKE(gate, &nobody);
}

const struct arrival *halt_next_arrival(void) {
    if (walk.next == walk.end) {
        walk.end = walk.start;
        walk.start = walk.next = __atomic_load_n(&gate, __ATOMIC_ACQUIRE);
    }
    if (walk.next == walk.end) {
        return NULL;
    }
    const struct arrival *arrival = walk.next;
    walk.next = arrival->earlier;
    walk.given++;
    return arrival;
}

void halt_await(size_t count, long microseconds) {
    __atomic_store_n(&awaited, walk.given + (uint32_t)count, __ATOMIC_SEQ_CST);
    uint32_t seen = __atomic_load_n(&arrived, __ATOMIC_SEQ_CST);
    if (seen < PEEK(awaited) || PEEK(gate) == walk.start) {
        futex(&arrived, FUTEX_WAIT_PRIVATE, seen, microseconds);
    }
}

// The arrival is gone after this.
static void release(struct arrival *arrival) {
    __atomic_store_n(&arrival->is_released, true, __ATOMIC_RELEASE);
}

static void wake_released(void) {
    __atomic_add_fetch(&openings, 1, __ATOMIC_RELEASE);
    futex(&openings, FUTEX_WAKE_PRIVATE, INT_MAX, 0);
}

// The kernel offers a signal for the process to the main thread first, and programs count on it.
// So that thread gets a head start if one has come during the stop.
static void release_main_thread(struct arrival *arrival) {
    sigset_t mask = {.__val = {arrival->mask->__val[0]}};
    release(arrival);
    for (int naps = 0; naps < HEAD_START_NAPS && signals_due(&mask) != 0; naps++) {
        if (naps == 0) {
            wake_released();
        }
        futex(&openings, FUTEX_WAIT_PRIVATE, PEEK(openings), HEAD_START_NAP_MICROSECONDS);
    }
}

void halt_open_gate(void) {
    struct arrival *list = __atomic_exchange_n(&gate, NULL, __ATOMIC_ACQUIRE);
    if (list == NULL || list == &nobody) {
        return;
    }
    pid_t process = (pid_t)task_process_id();
    for (struct arrival **link = &list; *link != &nobody; link = &(*link)->earlier) {
        struct arrival *arrival = *link;
        if (arrival->id == process) {
            *link = arrival->earlier;
            release_main_thread(arrival);
            break;
        }
    }
    while (list != &nobody) {
        struct arrival *arrival = list;
        list = arrival->earlier;
        release(arrival);
    }
    wake_released();
}
