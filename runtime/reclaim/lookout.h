// The trimmer's second thread, which watches for shortage. It opens files, so it has a table of
// descriptors to itself: in the program's, a dup2 could replace its file and then lose its own.
#pragma once

#include "os/base.h"

// Returns once the thread has settled in. 0 or an errno value.
int lookout_start(void);
// The period has changed.
void lookout_wake(void);
// Returns once it is gone. The caller must be a counted thread, and outlive it.
void lookout_end(void);

bool lookout_sees_shortage(void);
