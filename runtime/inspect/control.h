// The option `control`: two threads that answer moat ctl. control_threads.h says why two.
#pragma once

#include "inspect/attendant.h"
#include "options/options.h"

// What a request needs from the layer above.
struct control_hooks {
    struct options (*get_options)(void);
    // Changes nothing unless every entry is good.
    bool (*set_options)(const char *text, option_complaint *complain, void *context);
    int (*trim)(size_t pad);
};

INTERNAL struct attendant control_attendant;

// Notes what is wanted. One thread at a time.
void control_configure(const struct options *options, const struct control_hooks *given);
