#include "checks/refusal.h"

#include "checks/scope.h"
#include "os/bytes.h"
#include "os/clock.h"
#include "os/hash.h"
#include "os/pages.h"

#include <pthread.h>

enum {
    ROW_COUNT = 64,
    STAND_IN_COUNT = 64,
    WIDEST_VECTOR = 64,
    STAND_IN_BYTES = MOAT_LONGEST_ACCESS + WIDEST_VECTOR,
};

// For one place in one thread. Those that share a row by chance count together.
static struct row {
    uint64_t count;
    uint64_t second;
} rows[ROW_COUNT];

static char sink[STAND_IN_BYTES] __attribute__((aligned(WIDEST_VECTOR)));

// Loads take these in turn, since a later one may be refused before an earlier is done. Few
// programs go on after a bad load, so they are mapped for the first.
static char *next_stand_in(void) {
    static char *stand_ins;
    static size_t used;
    if (PEEK(stand_ins) == NULL) {
        POKE(stand_ins, pages_map_hidden(round_up(STAND_IN_COUNT * STAND_IN_BYTES, page_size)));
    }
    char *all = PEEK(stand_ins);
    size_t turn = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED) % STAND_IN_COUNT;
    return all != NULL ? all + turn * STAND_IN_BYTES : sink;
}

static bool is_endless(const void *caller) {
    struct row *row = &rows[hash_add((uintptr_t)caller, pthread_self()) % ROW_COUNT];
    uint64_t now = clock_seconds();
    uint64_t count = now - PEEK(row->second) <= 1 ? PEEK(row->count) + 1 : 1;
    POKE(row->second, now);
    POKE(row->count, count % LONGEST_ROW); // moat_try may go on
    return count == LONGEST_ROW;
}

struct part part_that_fits(struct attempt attempt) {
    uintptr_t address = (uintptr_t)attempt.address;
    uintptr_t start = (uintptr_t)attempt.scope.start;
    size_t offset = min_size(excess_over(start, address), attempt.bytes);
    size_t end = min_size(excess_over(start + attempt.scope.size, address), attempt.bytes);
    return attempt.scope.status == OBJECT_LIVE && offset < end ? (struct part){offset, end - offset}
                                                               : (struct part){0};
}

void refuse_attempt(struct attempt attempt) {
    enum access access = attempt.access & MOAT_WRITES ? ACCESS_WRITE : ACCESS_READ;
    struct violation violation =
        describe_access(attempt.call, access, attempt.scope, attempt.address, attempt.bytes);
    violation.is_endless = is_endless(attempt.call.return_address);
    bool ends_in_zeros = (attempt.access & MOAT_COPIES) && violation.mistake == OUTSIDE_BLOCK;
    violation.severity = violation.is_endless                              ? SEVERITY_FATAL
                         : (attempt.access & MOAT_READS) && !ends_in_zeros ? SEVERITY_GRAVE
                                                                           : SEVERITY_BLOCKED;
    violation_report(&violation);
}

void *refuse_access(struct attempt attempt, size_t last, const void *value) {
    struct attempt shown = attempt;
    if (last != 0) {
        shown.bytes = last;
        bool starts_well = object_holds(attempt.scope, attempt.address, 0);
        shown.address +=
            starts_well || attempt.scope.status != OBJECT_LIVE ? attempt.bytes - last : 0;
    }
    refuse_attempt(shown);

    struct part part = part_that_fits(attempt);
    size_t misalignment = (uintptr_t)attempt.address % WIDEST_VECTOR;
    if (!(attempt.access & MOAT_READS)) {
        if (value != NULL) {
            bytes_copy(attempt.address + part.offset, (const char *)value + part.offset,
                       part.bytes);
        }
        return sink + misalignment;
    }
    char *stand_in = bytes_fill(next_stand_in() + misalignment, 0, attempt.bytes);
    bytes_copy(stand_in + part.offset, attempt.address + part.offset, part.bytes);
    return stand_in;
}
