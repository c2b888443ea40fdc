#include "fault/signal_stack.h"

#include "os/pages.h"
#include "os/signal_mask.h"

#include <pthread.h>
#include <ucontext.h>

// Far more than Moat needs, because the program's callback and its handlers with SA_ONSTACK run
// here too. Pages that are never touched cost nothing.
static const size_t STACK_BYTES = 256 * KIB;

static THREAD_LOCAL void *own_stack;

static pthread_key_t exit_hook;
static bool has_exit_hook;

static int set_in_kernel(const stack_t *wanted, stack_t *before) {
    return (int)syscall(SYS_sigaltstack, wanted, before);
}

static bool is_own(const stack_t *stack) {
    return own_stack != NULL && stack->ss_sp == own_stack;
}

static void unmap_stack(void *stack) {
    pages_unmap_hidden(stack, STACK_BYTES);
}

static void release(void *stack) {
    stack_t current;
    if (set_in_kernel(NULL, &current) == 0 &&
        (!is_own(&current) || set_in_kernel(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)) {
        own_stack = NULL;
        unmap_stack(stack);
    }
}

// The key is taken early, because setting a late one allocates from the thread's current heap.
void signal_stacks_start(void) {
    if (!has_exit_hook) {
        has_exit_hook = pthread_key_create(&exit_hook, release) == 0;
    }
}

static void use_own_if_there_is_none(void) {
    stack_t current;
    if (own_stack != NULL && set_in_kernel(NULL, &current) == 0 &&
        (current.ss_flags & SS_DISABLE)) {
        set_in_kernel(&(stack_t){.ss_sp = own_stack, .ss_size = STACK_BYTES}, NULL);
    }
}

void signal_stack_provide(void) {
    if (LIKELY(own_stack != NULL) || !has_exit_hook) {
        return;
    }
    own_stack = pages_map_hidden(STACK_BYTES);
    pthread_setspecific(exit_hook, own_stack);
    use_own_if_there_is_none();
}

int signal_stack_exchange(const stack_t *wanted, stack_t *before) {
    int result = set_in_kernel(wanted, before);
    if (result == 0 && before != NULL && is_own(before)) {
        *before = (stack_t){.ss_flags = SS_DISABLE};
    }
    if (result == 0 && wanted != NULL) {
        use_own_if_there_is_none();
    }
    return result;
}

void signal_stack_borrow(void (*work)(void *), void *argument) {
    // Away from the alternate stack, another signal's frame would overwrite the one that is there.
    uint64_t blocked = signal_mask_change(SIG_BLOCK, UINT64_MAX);
    struct trip {
        ucontext_t there, back;
    };
    char *stack = pages_map_hidden(STACK_BYTES);
    if (stack == NULL) {
        work(argument);
    } else {
        struct trip *trip = (struct trip *)(stack + STACK_BYTES) - 1;
        getcontext(&trip->there);
        trip->there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - sizeof *trip};
        trip->there.uc_link = &trip->back;
        makecontext(&trip->there, (void (*)(void))work, 1, argument);
        swapcontext(&trip->back, &trip->there);
        unmap_stack(stack);
    }
    signal_mask_change(SIG_SETMASK, blocked);
}
