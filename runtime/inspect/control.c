#include "inspect/control.h"

#include "inspect/control_threads.h"

static const struct control_hooks *hooks;

static int start(void) {
    return control_threads_start(PEEK(hooks));
}

static const struct attendant_kind kind = {
    start,
    control_threads_dismiss,
    control_threads_are_dismissed,
    control_threads_join,
    control_threads_include_caller,
    control_threads_forget,
};

struct attendant control_attendant = {.kind = &kind};

void control_configure(const struct options *options, const struct control_hooks *given) {
    POKE(hooks, given);
    attendant_want(&control_attendant, options->value[OPTION_CONTROL]);
}
