// Linked into a copy of the runtime, whose own names are hidden.
#include "stops.h"

#include "os/signal_mask.h"

static uint64_t mask_before;

int try_stop(struct world *world) {
    mask_before = signal_mask_change(SIG_BLOCK, UINT64_MAX);
    int error = world_stop(world);
    if (error != 0) {
        signal_mask_change(SIG_SETMASK, mask_before);
    }
    return error;
}

void resume(void) {
    world_resume();
    signal_mask_change(SIG_SETMASK, mask_before);
}
