// The option `control`: two threads that answer moat ctl. control_threads.h says why two.
#pragma once

#include "options/options.h"

// What a request needs from the layer above.
struct control_hooks {
    struct options (*get_options)(void);
    // Changes nothing unless every entry is good.
    bool (*set_options)(const char *text, option_complaint *complain, void *context);
    int (*trim)(size_t pad);
};

// New threads have the capabilities, and any filter, of the one that starts them.
enum control_aim { CONTROL_AS_WANTED, CONTROL_AFRESH };

// Notes what is wanted. One thread at a time.
void control_configure(const struct options *options);

// Whether control_settle may have anything to do.
bool control_is_in_use(void);

// Starts or ends the threads, as was wanted, and waits until that is done. Call it with no lock
// held, and once the loader has initialised libc. It may allocate, and changes errno.
// 0, or an errno value after a message.
int control_settle(const struct control_hooks *hooks, enum control_aim aim);

// In a fork child, which has none of the threads.
void control_forget(void);
