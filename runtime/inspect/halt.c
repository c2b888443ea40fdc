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

enum { HEAD_START_NAPS = 100, HEAD_START_NAP_MICROSECONDS = 200 };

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
    bool has_switched =
        bottom <= start && start < top && (interrupted < start || interrupted > top);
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
    bool is_ours = interruption_is_ours(details);
    if (!is_ours) {
        PEEK(glibc_handler)(signal, details, context);
    }
    wait_at_gate(context);
    if (is_ours) {
        interruption_note(context, saved_errno);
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

// Lets the thread go first if a signal for the process has come during the stop and it can take it.
// Otherwise each thread that could would end its call with EINTR, and only one run the handler.
static bool give_head_start(struct arrival *arrival, uint64_t *due) {
    uint64_t mask = arrival->mask->__val[0];
    if ((*due & ~mask) == 0) {
        return false;
    }
    release(arrival);
    wake_released();
    for (int naps = 0; naps < HEAD_START_NAPS && signals_due(mask) != 0; naps++) {
        futex(&openings, FUTEX_WAIT_PRIVATE, PEEK(openings), HEAD_START_NAP_MICROSECONDS);
    }
    *due &= mask;
    return true;
}

// Gives the list of those that are still halted. `only` is a thread's id, or 0 for all.
static struct arrival *give_head_starts(struct arrival *list, pid_t only, uint64_t *due) {
    for (struct arrival **link = &list; *due != 0 && *link != &nobody;) {
        struct arrival *earlier = (*link)->earlier;
        if ((only == 0 || (*link)->id == only) && give_head_start(*link, due)) {
            *link = earlier;
        } else {
            link = &(*link)->earlier;
        }
    }
    return list;
}

void halt_open_gate(void) {
    struct arrival *list = __atomic_exchange_n(&gate, NULL, __ATOMIC_ACQUIRE);
    if (list == NULL || list == &nobody) {
        return;
    }
    // The kernel offers such a signal to the main thread first, and programs count on it.
    uint64_t due = signals_due(0);
    list = give_head_starts(list, (pid_t)task_process_id(), &due);
    list = give_head_starts(list, 0, &due);
    while (list != &nobody) {
        struct arrival *arrival = list;
        list = arrival->earlier;
        release(arrival);
    }
    wake_released();
}
