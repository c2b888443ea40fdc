// Caches and discardable blocks that threads share.
#include <sched.h>
#include <semaphore.h>

#include "cache_support.h"

enum { THREADS = 4, BLOCK_SIZE = 24 * KIB, BUDGET = 100 * CHARGE(50) };

static moat_cache *cache;
static moat_discardable *blocks[4];
static size_t made;
static size_t disposed;
static size_t builds;
static uint64_t seeds;

static void use_a_block(moat_discardable *block) {
    void *contents = moat_discardable_pin(block, build_pattern, &builds);
    REQUIRE(contents != NULL && holds_pattern(contents, BLOCK_SIZE));
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
}

static void use_a_key(size_t key, size_t choice) {
    const moat_cache_entry *entry = pin_key(cache, key);
    if (entry == NULL || choice % 4 == 0) {
        REQUIRE_EQUAL(put_number(cache, key, ~key, choice % 100), 0);
        __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED);
    } else if (choice % 4 == 1) {
        moat_cache_remove(cache, &key, sizeof key);
    }
    REQUIRE(entry == NULL || (number_in(entry) == ~key && moat_cache_unpin(entry) == 0));
    REQUIRE_AT_MOST(stats_of(cache).bytes, BUDGET);
}

static void *use_everything(void *unused) {
    uint64_t random = __atomic_add_fetch(&seeds, 1, __ATOMIC_RELAXED);
    for (size_t step = 0; step < 8000; step++) {
        size_t choice = next_random(&random) % 1000;
        if (choice < 950) {
            use_a_key(next_random(&random) % 200, choice);
        } else if (choice < 975) {
            use_a_block(blocks[choice % COUNT_OF(blocks)]);
        } else if (choice < 995) {
            pass_milliseconds(1);
            moat_expiry_tick();
        } else if (choice < 998) {
            moat_cache *brief = new_cache((moat_cache_options){MIB, .idle_ms = 1});
            REQUIRE(put_number(brief, 0, 0, 0) == 0 && moat_cache_destroy(brief) == 0);
        } else {
            moat_expiry_shed();
        }
    }
    return unused;
}

MOAT_SCENARIO(every_value_is_right_and_is_disposed_of_once) {
    stop_the_clock();
    cache = new_cache((moat_cache_options){BUDGET, 4, 7, count_and_free, &disposed});
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        blocks[index] = moat_discardable_create(BLOCK_SIZE, index);
    }
    run_on_threads(use_everything, THREADS);
    REQUIRE(stats_of(cache).pinned_bytes == 0 && moat_cache_destroy(cache) == 0);
    REQUIRE(made == disposed && builds > COUNT_OF(blocks));
}

static size_t arrived;

static void let_others_run(void) {
    for (int turn = 0; turn < 200; turn++) {
        sched_yield();
    }
}

// The first build fails, once all threads have come for the block.
static int build_for_all(void *contents, size_t size, void *count) {
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < THREADS) {
        sched_yield();
    }
    let_others_run();
    build_pattern(contents, size, count);
    return builds == 1 ? EIO : 0;
}

static void *pin_with_the_others(void *unused) {
    __atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
    void *contents = moat_discardable_pin(blocks[0], build_for_all, &builds);
    REQUIRE(contents != NULL ? holds_pattern(contents, BLOCK_SIZE) : errno == EIO);
    __atomic_add_fetch(&made, contents != NULL, __ATOMIC_RELAXED);
    return unused;
}

MOAT_SCENARIO(one_thread_builds_while_the_others_wait) {
    blocks[0] = moat_discardable_create(BLOCK_SIZE, 0);
    run_on_threads(pin_with_the_others, THREADS);
    REQUIRE(builds == 2 && made == THREADS - 1);
}

static sem_t has_begun;
static sem_t may_end;

static void dispose_slowly(void *value, void *count) {
    if (*(size_t *)value == 0) {
        REQUIRE(sem_post(&has_begun) == 0 && sem_wait(&may_end) == 0);
        let_others_run();
    }
    count_and_free(value, count);
}

static void *tick(void *unused) {
    moat_expiry_tick();
    return unused;
}

// Returns a thread that is in the middle of expiry, in `cache`.
static pthread_t start_slow_expiry(void) {
    stop_the_clock();
    REQUIRE(sem_init(&has_begun, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    cache = new_cache((moat_cache_options){MIB, 10, 0, dispose_slowly, &disposed});
    REQUIRE_EQUAL(put_number(cache, 0, 0, 0), 0);
    pass_milliseconds(10);
    pthread_t thread = start_thread(tick, NULL);
    REQUIRE(sem_wait(&has_begun) == 0);
    return thread;
}

MOAT_SCENARIO(destroy_waits_for_another_threads_expiry) {
    pthread_t thread = start_slow_expiry();
    REQUIRE(sem_post(&may_end) == 0 && moat_cache_destroy(cache) == 0);
    REQUIRE_EQUAL(disposed, 1);
    join_thread(thread);
}

MOAT_SCENARIO(a_slow_callback_holds_nobody_up_and_loses_no_shed) {
    pthread_t thread = start_slow_expiry();
    REQUIRE(put_number(cache, 1, 1, 0) == 0 && has_key(cache, 1) && moat_expiry_tick() == 10);
    moat_expiry_shed();
    REQUIRE(sem_post(&may_end) == 0);
    join_thread(thread);
    REQUIRE_EQUAL(disposed, 2);
}

static int build_past_a_cancellation(void *contents, size_t size, void *count) {
    pthread_testcancel();
    return build_pattern(contents, size, count);
}

static void dispose_past_a_cancellation(void *value, void *count) {
    pthread_testcancel();
    count_and_free(value, count);
}

static void *call_back_while_cancelled(void *unused) {
    REQUIRE_EQUAL(pthread_cancel(pthread_self()), 0);
    REQUIRE(moat_discardable_pin(blocks[0], build_past_a_cancellation, &builds) != NULL);
    moat_expiry_shed();
    pthread_testcancel();
    return unused;
}

MOAT_SCENARIO(cancellation_waits_until_the_callbacks_are_over) {
    blocks[0] = moat_discardable_create(BLOCK_SIZE, 0);
    cache = new_cache((moat_cache_options){MIB, 0, 0, dispose_past_a_cancellation, &disposed});
    REQUIRE_EQUAL(put_number(cache, 0, 0, 0), 0);
    REQUIRE(run_on_thread(call_back_while_cancelled, NULL) == PTHREAD_CANCELED);
    REQUIRE(builds == 1 && disposed == 1);
    REQUIRE(is_kept(blocks[0], BLOCK_SIZE) && moat_cache_destroy(cache) == 0);
}
