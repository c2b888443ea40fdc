#include "report/workspace.h"

#include "os/pages.h"
#include "os/signal_mask.h"
#include "stack/symbols.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/single_threaded.h>

enum { STACK_BYTES = SYMBOLS_STACK_BYTES + WORKSPACE_BYTES };

// A child of _Fork or clone may inherit a holder that does not exist there.
enum { PATIENCE_SECONDS = 20 };

// Not a `struct lock`: a signal handler must be able to tell that its own thread holds this one.
static pthread_t holder;
static uint32_t turn; // changes at each release
static char *stack;
static THREAD_LOCAL bool is_entered;

void call_on_stack(void *argument, void (*work)(void *), char *top);

// The frame pointer leads back to the old stack, for a debugger too.
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
#else
        "stp x29, x30, [sp, -16]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");

static bool is_held_here(void) {
    return PEEK(holder) == pthread_self();
}

// The acquires pair with the releases in `release`.
static bool acquire(void) {
    for (;;) {
        uint32_t seen = __atomic_load_n(&turn, __ATOMIC_ACQUIRE);
        pthread_t nobody = 0;
        if (__atomic_compare_exchange_n(&holder, &nobody, pthread_self(), false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            return true;
        }
        struct timespec patience = {PATIENCE_SECONDS, 0};
        if (syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, &patience) != 0 &&
            errno == ETIMEDOUT) {
            return false;
        }
    }
}

static void release(void) {
    __atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
    __atomic_add_fetch(&turn, 1, __ATOMIC_RELEASE);
    // Every fork comes here, and the seccomp filter of a program without threads may forbid futex.
    if (!__libc_single_threaded) {
        syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
}

static bool run_while_holding(void (*work)(void *), void *argument) {
    if (stack == NULL && page_size != 0) {
        stack = pages_map_hidden(STACK_BYTES);
    }
    if (stack == NULL) {
        return false;
    }
    is_entered = true;
    call_on_stack(argument, work, stack + STACK_BYTES);
    is_entered = false;
    return true;
}

bool workspace_run(void (*work)(void *), void *argument) {
    if (is_entered) {
        return false;
    }
    uint64_t mask = signal_mask_change(SIG_BLOCK, UINT64_MAX);
    bool has_run = false;
    if (is_held_here()) { // for a fork
        has_run = run_while_holding(work, argument);
    } else if (acquire()) {
        has_run = run_while_holding(work, argument);
        release();
    }
    signal_mask_change(SIG_SETMASK, mask);
    return has_run;
}

bool workspace_is_entered(void) {
    return is_entered;
}

bool workspace_lies_idle_at(uintptr_t address) {
    return address == (uintptr_t)stack && PEEK(holder) == 0;
}

static void before_fork(void) {
    int saved_errno = errno;
    if (!is_held_here()) {
        acquire();
    }
    errno = saved_errno;
}

static void after_fork_in_parent(void) {
    if (is_held_here()) {
        release();
    }
}

static void after_fork_in_child(void) {
    POKE(holder, 0);
}

void workspace_start(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
