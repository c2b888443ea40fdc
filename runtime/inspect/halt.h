// The signal that halts a thread, and the gate at which its handler waits. While the gate is open,
// the signal does nothing, so one that comes late is harmless.
#pragma once

#include "inspect/world.h"

#include <signal.h>

// On the stack of a thread that waits at the gate.
struct arrival {
    struct arrival *earlier;
    pid_t id;
    bool is_released;
    const sigset_t *mask;
    struct halted_thread thread;
};

void halt_close_gate(void);
// One of the threads that have come since the last call, or NULL.
const struct arrival *halt_next_arrival(void);
// Sleeps until `count` more have come than halt_next_arrival has given, or for that long at most.
void halt_await(size_t count, long microseconds);
void halt_open_gate(void);

// Puts the handler in front of glibc's, unless it is there. Needed before interruption_send.
bool halt_install(void);
