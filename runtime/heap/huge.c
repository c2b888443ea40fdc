#include "heap/huge.h"

#include "heap/settings.h"
#include "heap/size_class.h"
#include "heap/window.h"
#include "os/clock.h"
#include "os/pages.h"

enum {
    // Memory that a hypervisor must supply takes up to half of this, but so it does in small pages.
    SLOW_FAULT_NANOSECONDS = 10000000,
    SHORTEST_PAUSE_UNITS = 16 * MIB / UNIT,
    LONGEST_PAUSE_UNITS = 128 * SHORTEST_PAUSE_UNITS,

    FRONT_MARGIN_UNITS = MIB / 2 / UNIT,
    BACK_MARGIN_UNITS = 2, // a stack is filled from this end, but seldom so far
    MOST_HUGE_INSIDE = 32, // blocks; each takes two mappings, and may waste most of a huge page
};

static size_t huge_inside_count;

// Hints: an update that is lost to a race does no harm.
static size_t pause_left;
static size_t next_pause = SHORTEST_PAUSE_UNITS;

bool huge_pages_pay(void) {
    return PEEK(pause_left) == 0;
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
    if (clock_nanoseconds() - before > SLOW_FAULT_NANOSECONDS) {
        POKE(pause_left, pause);
        POKE(next_pause, min_size(2 * pause, LONGEST_PAUSE_UNITS));
    } else {
        POKE(next_pause, max_size(pause - 1, SHORTEST_PAUSE_UNITS));
    }
}

void huge_pages_note_missed(size_t units) {
    POKE(pause_left, excess_over(PEEK(pause_left), units));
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
