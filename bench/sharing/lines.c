#include "lines.h"

#include "heap/address_map.h"

#include <err.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { TABLE_BITS = 21, TABLE_SIZE = 1 << TABLE_BITS, LONGEST_SEARCH = 1000 };
// A line is global if this many threads write it, or in the static data, if two do. A static line
// with one writer is an arena's row in a table.
enum { MANY_WRITERS = THREADS / 4 };

// These tables are read only after every thread has ended, so their atomics order nothing.
typedef struct {
    _Atomic uint64_t holders; // threads that have it in their caches
    _Atomic uint64_t writers;
    _Atomic uint64_t writes;
} Line;

typedef struct {
    _Atomic uintptr_t address;
    _Atomic uintptr_t code;
    _Atomic uint64_t shared_writes;
    _Atomic uint64_t locks;
} Site;

static _Atomic uint64_t line_keys[TABLE_SIZE];
static _Atomic uint64_t site_keys[TABLE_SIZE];
static Line lines[TABLE_SIZE];
static Site sites[TABLE_SIZE];

static atomic_bool is_counting;
static atomic_bool has_seen_lock;
static _Thread_local uint64_t own_bit;

extern char __executable_start[], end[];

void lines_join(int thread) {
    own_bit = (uint64_t)1 << thread;
}

void lines_leave(void) {
    own_bit = 0;
}

void lines_start_counting(void) {
    is_counting = true;
}

static uint64_t mix(uint64_t value) {
    return value * 0x9E3779B97F4A7C15U;
}

static size_t index_of(_Atomic uint64_t *keys, uint64_t key) {
    size_t index = mix(key) >> (64 - TABLE_BITS);
    for (int step = 0; step < LONGEST_SEARCH; step++, index = (index + 1) % TABLE_SIZE) {
        uint64_t found = keys[index];
        if ((found == 0 && atomic_compare_exchange_strong(&keys[index], &found, key)) ||
            found == key) {
            return index;
        }
    }
    lines_leave();
    errx(1, "the allocator touches more lines than can be followed");
}

static Line *line_at(uintptr_t address) {
    return &lines[index_of(line_keys, address / CACHE_LINE)];
}

static bool is_static(uintptr_t address) {
    return address >= (uintptr_t)__executable_start && address < (uintptr_t)end;
}

static Site *site_at(uintptr_t address, void *code) {
    // Static data is named by its symbol, which needs the exact address.
    uintptr_t place = is_static(address) ? address : round_down(address, CACHE_LINE);
    Site *site = &sites[index_of(site_keys, mix((uintptr_t)code) ^ place)];
    site->address = place;
    site->code = (uintptr_t)code;
    return site;
}

// Canaries and poison go into blocks, whose lines move between threads on any allocator.
static bool is_followed(const volatile void *address) {
    return own_bit != 0 && entry_tag(entry_at(unit_of((const void *)address))) == TAG_FOREIGN;
}

static uintptr_t next_line(uintptr_t address) {
    return round_down(address, CACHE_LINE) + CACHE_LINE;
}

void lines_read(const volatile void *address, size_t bytes) {
    uintptr_t limit = is_followed(address) ? (uintptr_t)address + bytes : 0;
    for (uintptr_t at = (uintptr_t)address; at < limit; at = next_line(at)) {
        Line *line = line_at(at);
        if ((line->holders & own_bit) == 0) {
            line->holders |= own_bit;
        }
    }
}

void lines_write(const volatile void *address, size_t bytes, void *code) {
    uintptr_t limit = is_followed(address) ? (uintptr_t)address + bytes : 0;
    for (uintptr_t at = (uintptr_t)address; at < limit; at = next_line(at)) {
        Line *line = line_at(at);
        bool is_shared = (atomic_exchange(&line->holders, own_bit) & ~own_bit) != 0;
        if (is_counting) {
            line->writers |= own_bit;
            line->writes++;
            if (is_shared) {
                site_at(at, code)->shared_writes++;
            }
        }
    }
}

void lines_lock(const void *lock, void *code) {
    has_seen_lock = true;
    if (own_bit != 0 && is_counting) {
        site_at((uintptr_t)lock, code)->locks++;
    }
}

static bool is_global(uintptr_t address) {
    return __builtin_popcountll(line_at(address)->writers) >=
           (is_static(address) ? 2 : MANY_WRITERS);
}

void lines_print(FILE *file) {
    if (!has_seen_lock) {
        errx(1, "no call of lock_acquire was seen, not even at start-up, so locks go uncounted");
    }
    for (size_t index = 0; index < TABLE_SIZE; index++) {
        if (line_keys[index] != 0 && __builtin_popcountll(lines[index].writers) > 1) {
            fprintf(file, "line %d %" PRIu64 "\n", is_global(line_keys[index] * CACHE_LINE),
                    lines[index].writes);
        }
        if (site_keys[index] != 0) {
            const Site *site = &sites[index];
            fprintf(file, "site %d %" PRIuPTR " %" PRIuPTR " %" PRIu64 " %" PRIu64 "\n",
                    is_global(site->address), is_static(site->address) ? site->address : 0,
                    site->code, site->shared_writes, site->locks);
        }
    }
}
