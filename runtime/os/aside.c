#include "os/aside.h"

#include "os/pages.h"
#include "os/signal_mask.h"

#include <sched.h>
#include <sys/single_threaded.h>

enum { STACK_BYTES = 64 * 1024 };

struct errand {
    int (*work)(void *argument);
    void *argument;
    int result;
};

// It has the caller's thread-local data, and the caller sleeps until it ends.
static int run_errand(void *context) {
    struct errand *errand = context;
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) != 0) {
        unshare(CLONE_FILES); // before Linux 5.9
    }
    errand->result = errand->work(errand->argument);
    return 0;
}

int run_aside(int work(void *argument), void *argument) {
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_SYSVSEM | CLONE_VFORK | CLONE_UNTRACED;
    struct errand errand = {work, argument, 0};
    uint64_t mask = signal_mask_change(SIG_BLOCK, UINT64_MAX);
    char *stack = __libc_single_threaded ? NULL : pages_map_hidden(STACK_BYTES);
    if (stack == NULL || clone(run_errand, stack + STACK_BYTES, flags, &errand) < 0) {
        errand.result = work(argument);
    }
    if (stack != NULL) {
        pages_unmap_hidden(stack, STACK_BYTES);
    }
    signal_mask_change(SIG_SETMASK, mask);
    return errand.result;
}
