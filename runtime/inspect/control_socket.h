// The abstract Unix socket "moat.PID.RANDOM", and who may use it. All of these change errno.
#pragma once

#include "inspect/control_protocol.h"

// Gives this thread an empty table of descriptors, and returns a listener that never blocks, or -1.
int control_socket_open(void);

// Connects and hangs up, which wakes whoever waits on the listener.
bool control_socket_knock(void);

bool control_socket_admits(int connection);

// Never blocks, and raises no signal. `body` is a descriptor, or -1.
void control_socket_reply(int connection, enum outcome outcome, int body);
