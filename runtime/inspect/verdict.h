// The scan of a sweep: which of the waiting slots and runs no word of the program's points to.
//
// Each unit has a map, with a bit for each 16 bytes. The bits of all that waits are set first. Then
// every live block and root is read, and a word that meets a set bit clears those of its target.
// Freed blocks are not read, so nothing has to be followed.
#pragma once

#include "heap/address_map.h"
#include "heap/danglers.h"
#include "inspect/scan.h"

enum { MAP_WORDS = UNIT / MIN_ALIGNMENT / 64 };
// Units share these three: a waiting run has a full map, which tells its first unit from the rest.
// A slab that has a waiting slot has maps of its own, one after another.
enum {
    EMPTY_MAP = 0,
    RUN_MAP = MAP_WORDS,
    REST_MAP = 2 * MAP_WORDS,
    FIRST_OWN_MAP = 3 * MAP_WORDS
};

struct verdict {
    size_t unit_count;
    size_t read_bytes;
    size_t dangler_count;
    uint64_t *words;  // of all maps
    uint32_t *map_of; // by unit: where its map starts in `words`
    struct dangler danglers[MOST_DANGLERS];
};

// These are for a struct scan, whose result is then a verdict.
size_t verdict_bytes(void);
// Enough for a heap of this many units, with no lock.
size_t verdict_bytes_for(size_t units);
int verdict_reach(struct scan *scan);
// As if no pointer had been found.
int verdict_assume(struct scan *scan);

FAST_PATH bool map_has(const uint64_t *map, size_t offset) {
    return map[offset / MIN_ALIGNMENT / 64] >> (offset / MIN_ALIGNMENT % 64) & 1;
}
