#include "heap/huge.h"

#include "heap/settings.h"
#include "heap/size_class.h"
#include "os/clock.h"

enum {
    SLOW_FAULT_NANOSECONDS = 1500000, // twice what 512 small faults take in a virtual machine
    SHORTEST_PAUSE_UNITS = 128 * MIB / UNIT,
    LONGEST_PAUSE_UNITS = 16 * SHORTEST_PAUSE_UNITS,
};

// Hints: an update that is lost to a race does no harm.
static size_t pause_left;
static size_t next_pause = SHORTEST_PAUSE_UNITS;

bool huge_pages_pay(void) {
    return PEEK(pause_left) == 0;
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
