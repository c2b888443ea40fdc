// Every way out of the process: the last counts are reported, and error_exitcode is applied.
//
// glibc lets an exit handler call exit again. It then runs the handlers that are left, flushes the
// streams, and ends with the new status.
#include "os/next.h"
#include "report/reporter.h"
#include "shim/own.h"

#include <sys/syscall.h>
#include <unistd.h>

static void at_exit(int status, void *unused) {
    (void)unused;
    int wanted = reporter_finish(status);
    if (wanted != status) {
        exit(wanted);
    }
}

static void at_quick_end(void) {
    int wanted = reporter_finish(0);
    if (wanted != 0) {
        quick_exit(wanted);
    }
}

// The first handlers to be registered are the last to run.
__attribute__((constructor(102))) static void register_first(void) {
    on_exit(at_exit, NULL);
    at_quick_exit(at_quick_end);
}

// In the static library, the destructors were registered earlier still. This comes after them.
__attribute__((destructor(101))) static void register_again(void) {
    on_exit(at_exit, NULL);
}

__attribute__((noreturn)) static void exit_at_once(int status) {
    status = reporter_finish(status);
    void (*next)(int) = NEXT(_exit); // NULL in a static program
    if (next != NULL) {
        next(status);
    }
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

EXPORT_AS(exit_at_once, _exit);
EXPORT_AS(exit_at_once, _Exit);
