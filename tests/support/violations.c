#include "violations.h"

#include <stdio.h>
#include <string.h>

static struct seen seen;

static moat_action remember(const moat_violation *violation, void *context) {
    (void)context;
    if (__atomic_fetch_add(&seen.count, 1, __ATOMIC_RELAXED) == 0) {
        seen.violation = *violation;
        seen.violation.heap = NULL; // it lasts only as long as the callback
    }
    return violation->action == MOAT_ABORTED ? MOAT_CONTINUED : violation->action;
}

void watch_violations(void) {
    REQUIRE(moat_set(NULL, "report=none") == 0);
    moat_on_violation(remember, NULL);
}

struct seen take_violations(void) {
    struct seen taken = seen;
    seen = (struct seen){0};
    return taken;
}

static const char *or_dash(const char *text) {
    return text != NULL ? text : "-";
}

moat_violation require_violation(const char *file, int line, const char *kind, const char *function,
                                 const char *access, moat_action action) {
    struct seen taken = take_violations();
    moat_violation found = taken.violation;
    if (taken.count != 1 || strcmp(found.kind, kind) != 0 || found.action != action ||
        strcmp(or_dash(found.function), or_dash(function)) != 0 ||
        strcmp(or_dash(found.access), or_dash(access)) != 0) {
        char message[256];
        snprintf(message, sizeof message, "%zu violations; the first: %s, %s, %s, action %d",
                 taken.count, or_dash(found.kind), or_dash(found.function), or_dash(found.access),
                 (int)found.action);
        fail_at(file, line, message);
    }
    return found;
}
