// Every way out of the process: the last counts are reported, error_exitcode is applied, and
// the recording is finished.
//
// glibc lets an exit handler call exit again. It then runs the handlers that are left, flushes the
// streams, and ends with the new status.
#include "inspect/recorder.h"
#include "inspect/scan.h"
#include "os/modules.h"
#include "os/next.h"
#include "report/reporter.h"
#include "shim/own.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum handler { REGISTERED_FIRST, REGISTERED_AGAIN };

// The one of the two that runs last.
static enum handler last_handler(void) {
    const struct link_map *home = module_around(last_handler);
    return home != NULL && home->l_name[0] != '\0' ? REGISTERED_FIRST : REGISTERED_AGAIN;
}

static __attribute__((noinline)) void finish_recording(void) {
    if (recorder_is_needed()) {
        recorder_finish(STACK_FLOOR());
        NO_TAIL_CALL();
    }
}

static void at_exit(int status, void *handler) {
    if (recorder_is_needed() && (uintptr_t)handler == last_handler()) {
        finish_recording();
    }
    int wanted = reporter_finish(status);
    if (wanted != status) {
        exit(wanted);
    }
}

static void at_quick_end(void) {
    finish_recording();
    int wanted = reporter_finish(0);
    if (wanted != 0) {
        quick_exit(wanted);
    }
}

// The first handlers to be registered are the last to run.
__attribute__((constructor(102))) static void register_first(void) {
    on_exit(at_exit, (void *)REGISTERED_FIRST);
    at_quick_exit(at_quick_end);
    recorder_start();
}

// In the static library, the destructors were registered earlier still. This comes after them.
__attribute__((destructor(101))) static void register_again(void) {
    on_exit(at_exit, (void *)REGISTERED_AGAIN);
}

// A child of a bare clone may have no thread-local data, or zeros in its place, as Chromium's has.
static bool has_last_duties(void) {
    return (recorder_is_needed() || reporter_has_seen_violations()) && pthread_self() != 0;
}

__attribute__((noreturn)) static void exit_at_once(int status) {
    if (has_last_duties()) {
        finish_recording();
        status = reporter_finish(status);
    }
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
