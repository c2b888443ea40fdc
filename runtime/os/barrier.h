#pragma once

#include "os/base.h"

// Has every running thread of the process pass a full memory barrier. False if the kernel cannot,
// or a seccomp filter might forbid the call. Keeps errno.
bool barrier_in_all_threads(void);
