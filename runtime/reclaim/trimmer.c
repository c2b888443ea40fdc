#include "reclaim/trimmer.h"

#include "os/confinement.h"
#include "reclaim/trimmer_thread.h"

static const struct trimmer_hooks *hooks;

static int start(void) {
    return trimmer_thread_start(PEEK(hooks));
}

static const struct attendant_kind kind = {
    start,
    trimmer_thread_dismiss,
    trimmer_thread_is_dismissed,
    trimmer_thread_join,
    trimmer_thread_is_caller,
    trimmer_thread_forget,
};

struct attendant trimmer_attendant = {.kind = &kind};

void trimmer_configure(const struct options *options, const struct trimmer_hooks *given) {
    bool wanted = options->value[OPTION_TRIMMER] != 0;
    if (wanted) {
        POKE(hooks, given);
        rare_calls_ask_for();
        trimmer_thread_wake(); // its period may have changed
    }
    attendant_want(&trimmer_attendant, wanted);
}
