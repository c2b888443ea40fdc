#include "heap/run.h"

#include "heap/private.h"

enum {
    EXACT_BUCKETS = 16, // one for each short length; then four to a doubling
    MOST_TRIES = 4,     // in a bucket whose runs may be too short
};

struct unit_record *unit_records;

static struct free_runs common_runs[POOL_COUNT];

static struct free_runs *runs_of(enum pool pool) {
    return pool < POOL_COUNT ? &common_runs[pool] : &private_heap(pool)->free_runs;
}

static size_t bucket_of(size_t length) {
    if (length < EXACT_BUCKETS) {
        return length;
    }
    size_t power = floor_log2(length);
    return min_size(4 * power + (length >> (power - 2) & 3), BUCKET_COUNT - 1);
}

struct run run_at(size_t first) {
    if (first == 0) {
        return (struct run){0};
    }
    const struct unit_record *record = &unit_records[first];
    return (struct run){first, record->length, record->pool, record->state};
}

struct run run_before(size_t unit) {
    const struct unit_record *record = &unit_records[unit - 1];
    return run_at(record->state != RUN_TAKEN ? unit - record->length : 0);
}

static void record_end(size_t unit, struct run run) {
    unit_records[unit].length = (uint32_t)run.length;
    unit_records[unit].pool = (uint16_t)run.pool;
    unit_records[unit].state = (uint8_t)run.state;
}

static void record_ends(struct run run) {
    record_end(run.first, run);
    record_end(run.first + run.length - 1, run);
}

void run_mark_taken(struct run run) {
    run.state = RUN_TAKEN;
    record_ends(run);
}

static void shelve(struct run run) {
    struct free_runs *runs = runs_of(run.pool);
    struct run_shelf *shelf = &runs->shelves[run.state];
    size_t bucket = bucket_of(run.length);
    record_ends(run);
    unit_records[run.first].next = shelf->first[bucket];
    unit_records[run.first].previous = 0;
    unit_records[shelf->first[bucket]].previous = (uint32_t)run.first;
    shelf->first[bucket] = (uint32_t)run.first;
    shelf->occupied |= (uint64_t)1 << bucket;
    runs->units[run.state] += run.length;
    runs->count[run.state]++;
}

static void unshelve(struct run run) {
    struct free_runs *runs = runs_of(run.pool);
    struct run_shelf *shelf = &runs->shelves[run.state];
    size_t bucket = bucket_of(run.length);
    struct unit_record record = unit_records[run.first];
    *(record.previous != 0 ? &unit_records[record.previous].next : &shelf->first[bucket]) =
        record.next;
    unit_records[record.next].previous = record.previous;
    if (shelf->first[bucket] == 0) {
        shelf->occupied &= ~((uint64_t)1 << bucket);
    }
    runs->units[run.state] -= run.length;
    runs->count[run.state]--;
}

struct run run_find(enum pool pool, enum run_state state, size_t length) {
    const struct run_shelf *shelf = &runs_of(pool)->shelves[state];
    size_t bucket = bucket_of(length);
    size_t tries = bucket == BUCKET_COUNT - 1 ? SIZE_MAX : MOST_TRIES;
    for (size_t unit = shelf->first[bucket]; unit != 0 && tries-- != 0;
         unit = unit_records[unit].next) {
        if (unit_records[unit].length >= length) {
            return run_at(unit);
        }
    }
    uint64_t longer = shelf->occupied & (~(uint64_t)1 << bucket);
    return run_at(longer != 0 ? shelf->first[__builtin_ctzll(longer)] : 0);
}

struct run run_find_long(enum pool pool, enum run_state state) {
    const struct run_shelf *shelf = &runs_of(pool)->shelves[state];
    return run_at(shelf->occupied != 0 ? shelf->first[floor_log2(shelf->occupied)] : 0);
}

void run_visit_long(enum pool pool, enum run_state state, size_t length,
                    void (*visit)(struct run run)) {
    for (size_t bucket = bucket_of(length); bucket < BUCKET_COUNT; bucket++) {
        for (size_t unit = runs_of(pool)->shelves[state].first[bucket]; unit != 0;
             unit = unit_records[unit].next) {
            if (unit_records[unit].length >= length) {
                visit(run_at(unit));
            }
        }
    }
}

struct run run_carve(struct run from, size_t first, size_t length) {
    unshelve(from);
    size_t end = first + length;
    size_t from_end = from.first + from.length;
    if (first > from.first) {
        shelve((struct run){from.first, first - from.first, from.pool, from.state});
    }
    if (end < from_end) {
        shelve((struct run){end, from_end - end, from.pool, from.state});
    }
    struct run carved = {first, length, from.pool, from.state};
    run_mark_taken(carved);
    return carved;
}

static bool are_alike(struct run first, struct run second) {
    return first.state == second.state && first.pool == second.pool;
}

struct run run_free(struct run run) {
    struct run after = run_at(run.first + run.length);
    struct run before = run_before(run.first);
    if (are_alike(after, run)) {
        unshelve(after);
        run.length += after.length;
    }
    if (are_alike(before, run)) {
        unshelve(before);
        run.first = before.first;
        run.length += before.length;
    }
    shelve(run);
    return run;
}

size_t run_free_units(enum run_state state) {
    size_t units = 0;
    for (enum pool pool = 0; pool < POOL_GAPS; pool++) {
        units += common_runs[pool].units[state];
    }
    return units;
}

size_t run_free_count(enum run_state state) {
    size_t count = 0;
    for (enum pool pool = 0; pool < POOL_GAPS; pool++) {
        count += common_runs[pool].count[state];
    }
    return count;
}
