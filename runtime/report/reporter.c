#include "report/reporter.h"

#include "os/output.h"
#include "os/task.h"
#include "report/delivery.h"
#include "report/journal.h"
#include "report/workspace.h"

#include <errno.h>

static size_t patterns;
static int error_status;
static bool had_violation;
static size_t guilty_borrower; // the latest child of vfork that had a violation

void reporter_configure(const struct options *options) {
    static bool started;
    if (!started) {
        started = true;
        outlets_start();
        workspace_start();
    }
    const size_t *value = options->value;
    delivery_configure(value[OPTION_REPORT], value[OPTION_REPORT_FORMAT] == FORMAT_JSON);
    POKE(error_status, (int)value[OPTION_ERROR_EXITCODE]);
    // Pairs with the acquire in reporter_patterns, whose caller reads their text.
    __atomic_store_n(&patterns, value[OPTION_SUPPRESS], __ATOMIC_RELEASE);
}

size_t reporter_patterns(void) {
    return __atomic_load_n(&patterns, __ATOMIC_ACQUIRE);
}

void reporter_note_violation(void) {
    if (PEEK(had_violation) && PEEK(error_status) == 0) {
        return; // saves a system call
    }
    if (task_is_borrowing()) {
        POKE(guilty_borrower, task_process_id());
    } else {
        POKE(had_violation, true);
    }
}

bool reporter_has_seen_violations(void) {
    return PEEK(had_violation) || PEEK(guilty_borrower) != 0;
}

// Makes no system call in a process that has had no violation.
static bool is_guilty(void) {
    if (!reporter_has_seen_violations()) {
        return false;
    }
    return task_is_borrowing() ? PEEK(guilty_borrower) == task_process_id() : PEEK(had_violation);
}

int reporter_finish(int status) {
    int saved_errno = errno;
    journal_flush();
    int wanted = PEEK(error_status);
    status = wanted != 0 && is_guilty() ? wanted : status;
    errno = saved_errno;
    return status;
}

void reporter_forget(void) {
    had_violation = false;
    guilty_borrower = 0;
    bugs_forget();
    journal_forget();
    delivery_forget();
}
