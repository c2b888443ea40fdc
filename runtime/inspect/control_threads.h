// The *server* has a table of descriptors to itself. So the program cannot close its socket, sees
// no new descriptor, and has none of its own kept open. The *runner* shares the program's table,
// and runs the server's errands: all that may write a report or name a descriptor.
#pragma once

#include "inspect/control.h"

// These three on a thread of the program's, one at a time.

// Returns once the server listens: 0, or an errno value after a message.
int control_threads_start(const struct control_hooks *hooks);
// Dismisses them, and returns once they are gone.
void control_threads_join(void);
// In a fork child.
void control_threads_forget(void);

// They end when the server next looks up from its work.
void control_threads_dismiss(void);
bool control_threads_are_dismissed(void);
bool control_threads_include_caller(void);

// For the server, which waits meanwhile.
void control_run_errand(void (*work)(void *), void *argument);
