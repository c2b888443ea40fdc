// A child of fork can use caches and blocks, whatever the parent's other threads were doing.
#include <semaphore.h>
#include <unistd.h>

#include "cache_support.h"

enum { SIZE = 64 * KIB };

static moat_cache *cache;
static moat_discardable *block;
static bool is_over;

static void use_both(size_t key) {
    REQUIRE_EQUAL(put_number(cache, key, key, 100), 0);
    has_key(cache, key / 2);
    void *contents = moat_discardable_pin(block, build_pattern, NULL);
    REQUIRE(contents != NULL && (key % 64 != 0 || holds_pattern(contents, SIZE)));
    REQUIRE_EQUAL(moat_discardable_unpin(block), 0);
    if (key % 256 == 0) {
        moat_expiry_shed();
    }
}

static void *keep_busy(void *unused) {
    for (size_t key = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); key++) {
        use_both(key);
        for (int turn = 0; turn < 100; turn++) { // so that a lock is held much of the time
            stats_of(cache);
            moat_expiry_tick();
        }
    }
    return unused;
}

static void use_and_destroy(void) {
    use_both(0);
    use_both(64);
    REQUIRE_EQUAL(moat_cache_destroy(cache), 0);
}

MOAT_SCENARIO(no_lock_is_held_in_the_child) {
    cache = new_cache((moat_cache_options){50 * CHARGE(100), .idle_ms = 1});
    block = moat_discardable_create(SIZE, 1);
    pthread_t threads[] = {start_thread(keep_busy, NULL), start_thread(keep_busy, NULL)};
    for (int round = 0; round < 100; round++) {
        REQUIRE_EQUAL(run_in_child(use_and_destroy), 0);
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    join_thread(threads[0]);
    join_thread(threads[1]);
}

static sem_t has_begun;
static sem_t may_end;

static void pause_for_fork(void) {
    REQUIRE(sem_post(&has_begun) == 0 && sem_wait(&may_end) == 0);
}

static void fork_during(void *(*work)(void *), void (*in_child)(void)) {
    REQUIRE(sem_init(&has_begun, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    pthread_t thread = start_thread(work, NULL);
    REQUIRE(sem_wait(&has_begun) == 0 && run_in_child(in_child) == 0 && sem_post(&may_end) == 0);
    join_thread(thread);
}

static int build_slowly(void *contents, size_t size, void *count) {
    pause_for_fork();
    return build_pattern(contents, size, count);
}

static void *pin_slowly(void *unused) {
    REQUIRE(moat_discardable_pin(block, build_slowly, unused) != NULL);
    return unused;
}

static void find_nothing_and_build(void) {
    REQUIRE(!is_kept(block, 100));
    REQUIRE(holds_pattern(moat_discardable_pin(block, build_pattern, NULL), 100));
}

MOAT_SCENARIO(a_block_that_was_half_built_is_empty_in_the_child) {
    block = moat_discardable_create(100, 0);
    fork_during(pin_slowly, find_nothing_and_build);
    REQUIRE(is_kept(block, 100));
}

static void dispose_slowly(void *value, void *unused) {
    (void)unused;
    if (*(size_t *)value == 0) {
        pause_for_fork();
    }
    free(value);
}

static void *shed(void *unused) {
    moat_expiry_shed();
    return unused;
}

static void shed_and_destroy(void) {
    REQUIRE_EQUAL(put_number(cache, 1, 1, 0), 0);
    moat_expiry_shed();
    REQUIRE(!has_key(cache, 1) && moat_cache_destroy(cache) == 0);
}

MOAT_SCENARIO(the_child_does_not_wait_for_the_parents_expiry) {
    cache = new_cache((moat_cache_options){MIB, .dispose = dispose_slowly});
    REQUIRE_EQUAL(put_number(cache, 0, 0, 0), 0);
    fork_during(shed, shed_and_destroy);
}

static int fork_and_build(void *contents, size_t size, void *child) {
    *(pid_t *)child = fork();
    return build_pattern(contents, size, NULL);
}

MOAT_SCENARIO(a_builder_that_forks_finishes_in_both) {
    make_locks_block();
    pid_t child = -1;
    block = moat_discardable_create(SIZE, 0);
    REQUIRE(moat_discardable_pin(block, fork_and_build, &child) != NULL);
    REQUIRE(moat_discardable_unpin(block) == 0 && is_kept(block, SIZE));
    if (child == 0) {
        _exit(0);
    }
    REQUIRE_EQUAL(wait_for(child), 0);
}
