// What /proc says about the threads of this process. For one caller at a time.
#pragma once

#include "os/base.h"

#include <sys/types.h>

// All that the kernel has at one instant, the caller included. Opens no descriptor. 0 or an errno
// value.
int tasks_count(size_t *count);

// May miss some while others end. 0, an errno value, or the first other result of `visit`.
int tasks_each(int (*visit)(pid_t thread));

// All false if it cannot be read.
struct task_status {
    bool is_inert; // a zombie, or a worker of the kernel's: it runs none of the program's code
    bool is_runnable;
    bool is_asleep;
    bool blocks_stop; // STOP_SIGNAL
    bool has_stop_pending;
};

struct task_status task_status_of(pid_t thread);
