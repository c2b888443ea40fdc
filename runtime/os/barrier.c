#include "os/barrier.h"

#include "os/confinement.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <unistd.h>

static bool command(int which) {
    return syscall(SYS_membarrier, which, 0, 0) == 0;
}

bool barrier_in_all_threads(void) {
    if (!rare_calls_begin()) {
        return false;
    }
    int saved_errno = errno;
    bool done = command(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
                (command(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
                 command(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
    errno = saved_errno;
    rare_calls_end();
    return done;
}
