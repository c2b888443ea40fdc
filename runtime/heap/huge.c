#include "heap/huge.h"

#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/size_class.h"
#include "heap/window.h"
#include "os/clock.h"
#include "os/pages.h"

enum {
    SLOW_FAULT_NANOSECONDS = 10000000,
    // A huge page also spares misses in the TLB, so it may cost this many times as much to get.
    WORTH_IN_SMALL_PAGES = 2,
    SMOOTHING = 8,
    SHORTEST_PAUSE_UNITS = 16 * MIB / UNIT,
    LONGEST_PAUSE_UNITS = 128 * SHORTEST_PAUSE_UNITS,

    FRONT_MARGIN_UNITS = MIB / 2 / UNIT,
    BACK_MARGIN_UNITS = 2, // a stack is filled from this end, but seldom so far
    MOST_HUGE_INSIDE = 32, // blocks; each takes two mappings, and may waste most of a huge page
};

static size_t huge_inside_count;

// Hints: an update that is lost to a race does no harm.
static size_t small_page_nanoseconds; // lately, for as much as a huge page; 0 if unknown
static size_t pause_left;
static size_t next_pause = SHORTEST_PAUSE_UNITS;

bool huge_pages_pay(void) {
    return PEEK(pause_left) == 0 && !reserve_is_tight();
}

size_t huge_pages_in_force(void) {
    size_t option = guard_spacing(&settings) != 0 ? HUGE_PAGES_OFF : setting(OPTION_HUGE_PAGES);
    return option == HUGE_PAGES_AUTO && !huge_pages_pay() ? HUGE_PAGES_OFF : option;
}

void huge_page_touch(char *address) {
    if (setting(OPTION_RANDOM) == RANDOM_OFF) {
        return; // the clock must not decide which addresses come next
    }
    uint64_t before = clock_nanoseconds();
    *(volatile char *)address = 0;
    size_t pause = PEEK(next_pause);
    size_t worth = WORTH_IN_SMALL_PAGES * PEEK(small_page_nanoseconds) ?: SIZE_MAX;
    if (clock_nanoseconds() - before > min_size(worth, SLOW_FAULT_NANOSECONDS)) {
        POKE(pause_left, pause);
        POKE(next_pause, min_size(2 * pause, LONGEST_PAUSE_UNITS));
    } else {
        POKE(next_pause, max_size(pause - 1, SHORTEST_PAUSE_UNITS));
    }
}

void small_pages_populate(void *address, size_t bytes) {
    uint64_t before = clock_nanoseconds();
    pages_populate(address, bytes);
    size_t cost = (clock_nanoseconds() - before) * (HUGE_PAGE_UNITS * UNIT) / bytes;
    size_t known = PEEK(small_page_nanoseconds) ?: cost;
    // One that was interrupted must not count for much.
    POKE(small_page_nanoseconds, known - known / SMOOTHING + min_size(cost, 2 * known) / SMOOTHING);
}

void huge_pages_note_missed(size_t units) {
    POKE(pause_left, excess_over(PEEK(pause_left), units));
}

static bool is_in_huge_page(size_t unit) {
    return !unit_records[unit].split;
}

bool huge_pages_may_hold(struct run run) {
    return run.pool == POOL_HUGE &&
           (is_in_huge_page(run.first) || is_in_huge_page(run.first + run.length - 1));
}

// All the way to the gaps on both sides, so that no mapping is split in two. That lasts until the
// units are mapped anew.
static void withdraw_advice(size_t unit) {
    size_t first = unit;
    while (entry_at(first - 1) != TAG_FOREIGN) {
        first--;
    }
    size_t end = first;
    while (entry_at(end) != TAG_FOREIGN) {
        unit_records[end++].sparse = true;
    }
    pages_advise_huge(unit_address(first), (end - first) * UNIT, false);
}

static void split_around(size_t unit, struct run run) {
    size_t first = window_align(unit + 1, HUGE_PAGE_UNITS) - HUGE_PAGE_UNITS;
    bool is_shared = first < run.first || first + HUGE_PAGE_UNITS > run.first + run.length;
    if (!is_shared || !is_in_huge_page(unit)) {
        return;
    }
    if (!unit_records[unit].sparse) {
        withdraw_advice(unit);
    }
    for (size_t index = 0; index < HUGE_PAGE_UNITS; index++) {
        unit_records[first + index].split = true;
    }
    lock_release(&window_lock);
    pages_split_huge(unit_address(unit));
    lock_acquire(&window_lock);
}

void huge_pages_split(struct run run) {
    if (run.pool == POOL_HUGE) {
        split_around(run.first, run);
        split_around(run.first + run.length - 1, run);
    }
}

void huge_inside_advise(struct run run, size_t size) {
    size_t first = window_align(run.first + FRONT_MARGIN_UNITS, HUGE_PAGE_UNITS);
    size_t length = round_down(excess_over(run.first + size / UNIT, first + BACK_MARGIN_UNITS),
                               HUGE_PAGE_UNITS);
    if (length == 0 || run.pool != POOL_PLAIN || huge_inside_count == MOST_HUGE_INSIDE ||
        huge_pages_in_force() != HUGE_PAGES_AUTO) {
        return;
    }
    pages_advise_huge(unit_address(first), length * UNIT, true);
    unit_records[run.first].huge_inside = true;
    huge_inside_count++;
}

void huge_inside_withdraw(struct run run) {
    if (unit_records[run.first].huge_inside) {
        pages_advise_huge(unit_address(run.first), run.length * UNIT, false);
        unit_records[run.first].huge_inside = false;
        huge_inside_count--;
    }
}
