// Seeded random calls, against a cache that is too simple to be wrong.
#include "cache_support.h"

enum { KEYS = 150, ROWS = 200, MOST_PINS = 12, BUDGET = 30000, STEPS = 20000 };

static struct row {
    bool is_alive; // not yet disposed of
    bool is_listed;
    size_t key;
    size_t number;
    size_t size;
    size_t pins;
    uint64_t put_at;
    uint64_t used_at;
    size_t used_in_step;
} rows[ROWS];

static struct pin {
    const moat_cache_entry *entry;
    struct row *row;
} pins[MOST_PINS];

static moat_cache *cache;
static moat_cache_options options;
static uint64_t now;
static size_t step;
static size_t made;
static size_t disposed;

#define FOR_EACH_ROW(condition)                            \
    for (struct row *row = rows; row < rows + ROWS; row++) \
        if (condition)

static void unlist(struct row *row) {
    row->is_listed = false;
    row->is_alive = row->pins != 0;
}

static uint64_t deadline_of(const struct row *row) {
    uint64_t by_age = options.lifetime_ms != 0 ? row->put_at + options.lifetime_ms : UINT64_MAX;
    uint64_t by_use =
        options.idle_ms != 0 && row->pins == 0 ? row->used_at + options.idle_ms : UINT64_MAX;
    return by_age < by_use ? by_age : by_use;
}

static struct row *row_with(size_t key) {
    FOR_EACH_ROW(row->is_listed && row->key == key) {
        return row;
    }
    return NULL;
}

static size_t bytes_of(bool only_pinned) {
    size_t bytes = 0;
    FOR_EACH_ROW(row->is_alive && (row->pins != 0 || !only_pinned)) {
        bytes += CHARGE(row->size);
    }
    return bytes;
}

static void put(size_t key, size_t size) {
    int error = put_number(cache, key, step, size);
    FOR_EACH_ROW(row->is_listed && row->key == key) {
        unlist(row);
    }
    REQUIRE_EQUAL(error, bytes_of(true) + CHARGE(size) > BUDGET ? ENOSPC : 0);
    if (error != 0) {
        return;
    }
    while (bytes_of(false) + CHARGE(size) > BUDGET) {
        struct row *oldest = NULL;
        FOR_EACH_ROW(row->is_listed && row->pins == 0) {
            oldest = oldest == NULL || row->used_in_step < oldest->used_in_step ? row : oldest;
        }
        REQUIRE(oldest != NULL);
        unlist(oldest);
    }
    made++;
    FOR_EACH_ROW(!row->is_alive) {
        *row = (struct row){true, true, key, step, size, 0, now, now, step};
        break;
    }
}

static void pin_or_unpin(struct pin *pin, size_t key) {
    if (pin->row == NULL) {
        *pin = (struct pin){pin_key(cache, key), row_with(key)};
        REQUIRE((pin->entry == NULL) == (pin->row == NULL));
        if (pin->row != NULL) {
            pin->row->pins++;
        }
        return;
    }
    struct row *row = pin->row;
    REQUIRE(number_in(pin->entry) == row->number && moat_cache_unpin(pin->entry) == 0);
    row->is_alive = --row->pins != 0 || row->is_listed;
    row->used_at = now;
    row->used_in_step = step;
    pin->row = NULL;
}

static void tick(uint64_t milliseconds) {
    pass_milliseconds(milliseconds);
    now += milliseconds;
    uint64_t next = UINT64_MAX;
    FOR_EACH_ROW(row->is_listed) {
        if (deadline_of(row) <= now) {
            unlist(row);
        } else if (deadline_of(row) < next) {
            next = deadline_of(row);
        }
    }
    REQUIRE(moat_expiry_tick() == (next == UINT64_MAX ? -1 : (int)(next - now)));
}

static void take_step(uint64_t *random) {
    size_t key = next_random(random) % KEYS;
    size_t choice = next_random(random) % 1000;
    if (choice < 400) {
        put(key, next_random(random) % (choice < 3 ? BUDGET + 1000 : 300));
    } else if (choice < 850) {
        pin_or_unpin(&pins[choice % MOST_PINS], key);
    } else if (choice < 930) {
        tick(choice % 5);
    } else if (choice < 998) {
        REQUIRE_EQUAL(moat_cache_remove(cache, &key, sizeof key), row_with(key) ? 0 : ENOENT);
        FOR_EACH_ROW(row->is_listed && row->key == key) {
            unlist(row);
        }
    } else if (choice == 998) {
        moat_expiry_shed();
        FOR_EACH_ROW(row->is_listed && row->pins == 0) {
            unlist(row);
        }
    } else {
        REQUIRE_EQUAL(moat_cache_clear(cache), 0);
        FOR_EACH_ROW(row->is_listed) {
            unlist(row);
        }
    }
}

static void run(uint64_t seed, uint64_t idle_ms, uint64_t lifetime_ms) {
    stop_the_clock();
    options = (moat_cache_options){BUDGET, idle_ms, lifetime_ms, count_and_free, &disposed};
    cache = new_cache(options);
    for (step = 0; step < STEPS; step++) {
        take_step(&seed);
        size_t alive = 0;
        size_t listed = 0;
        FOR_EACH_ROW(row->is_alive) {
            alive++;
            listed += row->is_listed;
        }
        moat_cache_stats stats = stats_of(cache);
        REQUIRE(stats.entries == listed && made - disposed == alive);
        REQUIRE(stats.bytes == bytes_of(false) && stats.pinned_bytes == bytes_of(true));
    }
    REQUIRE_AT_LEAST(stats_of(cache).evictions, 100);
    REQUIRE(idle_ms + lifetime_ms == 0 || stats_of(cache).expirations > 100);
}

MOAT_SCENARIO(with_a_budget_alone) {
    run(1, 0, 0);
}

MOAT_SCENARIO(with_an_idle_time) {
    run(2, 40, 0);
}

MOAT_SCENARIO(with_an_idle_time_and_a_lifetime) {
    run(3, 40, 60);
}
