// The abstract Unix socket "moat.PID.RANDOM", and who may use it. All of these change errno.
#pragma once

#include "inspect/control_protocol.h"

// Gives this thread an empty table of descriptors, and returns a listener that never blocks, or -1.
int control_socket_open(void);

// Clients check who listens, and the kernel tells them who did at the last `listen`. If the program
// has changed its user since, this brings that up to date for those who connect from now on.
void control_socket_renew(int listener);

bool control_socket_admits(int connection);

// Never blocks, and raises no signal. `body` is a descriptor, or -1.
void control_socket_reply(int connection, enum outcome outcome, int body);
