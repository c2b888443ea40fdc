#include "heap/quarantine.h"

#include "heap/private.h"
#include "heap/waiting.h"
#include "heap/window.h"
#include "os/pages.h"

static struct run lanes[LANE_COUNT];
static size_t dirty_units;

static struct run exchange(size_t lane, struct run run) {
    struct moat_heap *heap = private_heap(lane);
    struct run *place = heap != NULL ? &heap->lane : &lanes[lane];
    struct run old = *place;
    *place = run;
    if (heap != NULL) {
        return old;
    }
    dirty_units += run.state == RUN_DIRTY ? run.length : 0;
    dirty_units -= old.state == RUN_DIRTY ? old.length : 0;
    return old;
}

bool quarantine_drop_marker(struct run run, size_t keep) {
    struct run marker = {.first = run.first + keep};
    while (run.pool == POOL_ALONE && keep + marker.length < run.length &&
           entry_at(marker.first + marker.length) != TAG_FOREIGN) {
        marker.length++;
    }
    return marker.length == 0 || window_unmap(marker);
}

void quarantine_release(struct run run) {
    if (run.first == 0) {
        return;
    }
    if (run.state == RUN_CLEAN && !pages_purge(unit_address(run.first), page_size)) {
        run.state = RUN_DIRTY;
    }
    if (quarantine_drop_marker(run, 0)) {
        run_free(run);
    }
}

void quarantine_end(size_t lane) {
    quarantine_release(exchange(lane, (struct run){0}));
}

void quarantine_add(size_t lane, struct run run) {
    if (PEEK(settings_of(lane)->sweeps)) {
        waiting_add_run(run, run.length * (run.pool == POOL_ALONE ? VACANT_UNIT_COST : UNIT));
        return;
    }
    quarantine_release(exchange(lane, run));
    // What has been unmapped is no quicker to reuse than any other address, so it always waits.
    if (!PEEK(settings_of(lane)->quarantine) && run.pool != POOL_ALONE) {
        quarantine_end(lane);
    }
}

struct run quarantine_borrow(size_t lane, enum run_state state) {
    return lanes[lane].state == state ? exchange(lane, (struct run){0}) : (struct run){0};
}

void quarantine_return(size_t lane, struct run run) {
    quarantine_release(lanes[lane].first == 0 ? exchange(lane, run) : run);
}

size_t quarantine_dirty_units(void) {
    return dirty_units;
}
