#pragma once

#include "inspect/control.h"

// Gathers requests from several clients at once and answers them in turn, until it is dismissed.
void control_serve(int listener, const struct control_hooks *hooks);
