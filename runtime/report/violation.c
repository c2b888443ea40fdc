// What follows a violation.
#include "report/violation.h"

#include "options/patterns.h"
#include "os/recovery.h"
#include "report/callback.h"
#include "report/delivery.h"
#include "report/journal.h"
#include "report/reporter.h"
#include "report/suppression.h"
#include "report/workspace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

// Whoever chooses to go on, the violation decides what that comes to.
static moat_action going_on(enum severity severity) {
    if (severity == SEVERITY_FATAL) {
        return MOAT_ABORTED;
    }
    return severity == SEVERITY_BLOCKED ? MOAT_BLOCKED : MOAT_CONTINUED;
}

static moat_action action_for(enum severity severity, size_t on_error) {
    bool aborts =
        on_error == ON_ERROR_ABORT || (on_error == ON_ERROR_CONTAIN && severity == SEVERITY_GRAVE);
    return aborts ? MOAT_ABORTED : going_on(severity);
}

static moat_action action_if_suppressed(const struct violation *violation) {
    size_t on_error = violation->block.on_error;
    return action_for(violation->severity,
                      on_error == ON_ERROR_ABORT ? ON_ERROR_CONTAIN : on_error);
}

// Unwinding is most of a violation's cost, so it waits until the stack is needed.
static const struct stack *stack_of(struct report *report) {
    const struct violation *violation = &report->violation;
    if (report->stack.depth == 0 && violation->fault != NULL) {
        stack_capture_interrupted(&report->stack, violation->fault->context);
    } else if (report->stack.depth == 0) {
        stack_capture(&report->stack, violation->call.return_address);
    }
    return &report->stack;
}

static bool is_suppressed(struct report *report) {
    size_t patterns = reporter_patterns();
    return patterns != NO_PATTERNS && action_if_suppressed(&report->violation) != MOAT_ABORTED &&
           suppression_covers(patterns, stack_of(report));
}

static struct bug *count(struct report *report) {
    struct bug *bug = bug_find_quickly(&report->violation);
    report->id = bug != NULL ? PEEK(bug->id) : bug_id(&report->violation, stack_of(report));
    if (bug == NULL) {
        bug = bug_find(report->id, &report->violation, &report->stack);
    }
    uint64_t total = __atomic_add_fetch(&bug->count, 1, __ATOMIC_RELAXED);
    report->count = bug == UNTRACKED_BUGS ? 1 : total;
    report->untracked = bug == UNTRACKED_BUGS ? total : 0;
    reporter_note_violation();
    return bug;
}

static moat_action judge(struct report *report) {
    if (is_suppressed(report)) {
        return action_if_suppressed(&report->violation);
    }
    struct bug *bug = count(report);
    if (report->violation.fault != NULL) {
        stack_of(report);
    }
    moat_action chosen = callback_ask(report);
    report->action = chosen == MOAT_ABORTED ? chosen : going_on(report->violation.severity);
    bugs_add_to_tally(report->violation.mistake, report->action);
    report->recovered = report->action == MOAT_ABORTED && recovery_is_possible();
    bool is_the_end = report->action == MOAT_ABORTED && !report->recovered;
    if (delivery_is_wanted() && (bug_take_turn(bug) || is_the_end)) {
        stack_of(report);
        journal_write(report, bug);
    }
    return report->action;
}

moat_action violation_judge(const struct violation *violation) {
    if (workspace_is_entered()) {
        return going_on(violation->severity); // our own, and an abort would leave the lock held
    }
    int saved_errno = errno;
    struct report report;
    report.violation = *violation;
    report.action = action_for(violation->severity, violation->block.on_error);
    report.stack.depth = 0;
    moat_action action = judge(&report);
    errno = saved_errno;
    return action;
}

void violation_report(const struct violation *violation) {
    if (violation_judge(violation) == MOAT_ABORTED) {
        recovery_escape(SIGABRT);
        abort();
    }
}
