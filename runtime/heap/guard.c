#include "heap/guard.h"

#include "heap/private.h"
#include "os/pages.h"
#include "os/random.h"

#include <sys/mman.h>

enum { AUTO_PAGES_BETWEEN_GUARDS = 90 };

static char *last_page(size_t unit) {
    return unit_address(unit + 1) - page_size;
}

// The window is cut into groups of units, and one unit in each group calls for a guard.
static bool is_due(struct run run, size_t pages) {
    pages = pages == GUARD_PAGES_AUTO ? AUTO_PAGES_BETWEEN_GUARDS : pages;
    size_t group_length = max_size((pages * page_size + UNIT / 2) / UNIT, 1);
    if (run.length >= group_length) {
        return true;
    }
    size_t last_group = (run.first + run.length - 1) / group_length;
    for (size_t group = run.first / group_length; group <= last_group; group++) {
        uint64_t state = settings.layout_key + group;
        size_t chosen = group * group_length + random_below(&state, group_length);
        if (chosen - run.first < run.length) {
            return true;
        }
    }
    return false;
}

bool guard_is_missing(struct run run) {
    size_t pages = option_of(settings_of(run.pool), OPTION_GUARD_PAGES);
    return pages != 0 && run.pool != POOL_HUGE &&
           unit_records[run.first + run.length - 1].guard == GUARD_NONE && is_due(run, pages);
}

bool guards_arrange(struct run run) {
    size_t pages = option_of(settings_of(run.pool), OPTION_GUARD_PAGES);
    size_t last = run.first + run.length - 1;
    size_t end_of_clearing = pages != 0 ? last : last + 1;
    for (size_t unit = run.first; unit < end_of_clearing; unit++) {
        if (unit_records[unit].guard != GUARD_NONE) {
            if (!guard_remove(last_page(unit), unit_records[unit].guard)) {
                return false;
            }
            unit_records[unit].guard = GUARD_NONE;
        }
    }
    if (guard_is_missing(run)) {
        unit_records[last].guard = (uint8_t)guard_install(last_page(last));
    }
    return true;
}

size_t guards_usable_bytes(struct run run) {
    bool guarded = unit_records[run.first + run.length - 1].guard != GUARD_NONE;
    return run.length * UNIT - (guarded ? page_size : 0);
}

void guards_restore(struct run run) {
    for (size_t unit = run.first; unit < run.first + run.length; unit++) {
        if (unit_records[unit].guard == GUARD_MAPPING) {
            pages_protect(last_page(unit), page_size, PROT_NONE);
        }
    }
}

void guards_forget(struct run run) {
    for (size_t unit = run.first; unit < run.first + run.length; unit++) {
        guard_forget(unit_records[unit].guard);
        unit_records[unit].guard = GUARD_NONE;
    }
}
