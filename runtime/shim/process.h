// The life of the process: start-up and options.
#pragma once

#include "os/base.h"

// Starts Moat if a call has come before its constructor.
void process_ensure_started(void);

// 0, or EINVAL after naming each bad entry.
int process_set_options(const char *text);
