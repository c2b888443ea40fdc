// The option `trimmer`.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <moat/cache.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "../heap/idle_pool.h"

MOAT_SCENARIO(a_program_that_is_all_asleep_shrinks) {
    size_t before = resident_bytes();
    start_idle_pool();
    REQUIRE_AT_LEAST(resident_bytes(), before + POOL_KEEPS);
    set_options("trimmer=10");
    await_resident_at_most(before + POOL_NEEDS, NULL);
    end_idle_pool();
}

static void earn_a_reserve(size_t before) {
    for (size_t round = 0; round < 4; round++) {
        free_batch(allocate_batch(24 * MIB, 1000));
    }
    REQUIRE_AT_LEAST(resident_bytes(), before + 20 * MIB);
}

MOAT_SCENARIO(the_reserve_goes_back) {
    size_t before = resident_bytes();
    earn_a_reserve(before);
    set_options("trimmer=10");
    await_resident_at_most(before + 2 * MIB, NULL);
}

// Too few go for free to look at their slabs.
MOAT_SCENARIO(free_pages_in_slabs_that_are_mostly_full_go_back) {
    struct batch batch = allocate_batch(64 * MIB, 8000);
    size_t full = resident_bytes();
    for (size_t index = 0; index < batch.count; index += 3) {
        free(batch.blocks[index]);
    }
    REQUIRE_AT_LEAST(resident_bytes(), full - MIB);
    set_options("trimmer=10");
    await_resident_at_most(full - 8 * MIB, NULL);
}

static moat_cache *filled_cache(uint64_t idle_ms) {
    moat_cache_options options = {.budget = GIB, .idle_ms = idle_ms};
    moat_cache *cache = moat_cache_create(&options, sizeof options);
    for (size_t key = 0; key < 3000; key++) {
        REQUIRE_EQUAL(moat_cache_put(cache, &key, sizeof key, filled_block(10000, 1), 10000, NULL),
                      0);
    }
    return cache;
}

static size_t entries_in(moat_cache *cache) {
    moat_cache_stats stats;
    REQUIRE_EQUAL(moat_cache_read_stats(cache, &stats, sizeof stats), 0);
    return stats.entries;
}

MOAT_SCENARIO(an_idle_program_loses_what_has_expired_and_keeps_the_rest) {
    moat_cache *lasting = filled_cache(0);
    size_t before = resident_bytes();
    moat_cache *fleeting = filled_cache(2000);
    REQUIRE_AT_LEAST(resident_bytes(), before + 25 * MIB);
    set_options("trimmer=10");
    await_resident_at_most(before + 3 * MIB, NULL);
    REQUIRE_AT_MOST(entries_in(fleeting), 1500);
    REQUIRE_EQUAL(entries_in(lasting), 3000);
}

MOAT_SCENARIO(with_trim_off_it_gives_nothing_back) {
    set_options("trim=off,trimmer=10");
    size_t before = resident_bytes();
    earn_a_reserve(before);
    usleep(200 * 1000);
    REQUIRE_AT_LEAST(resident_bytes(), before + 20 * MIB);
}

MOAT_SCENARIO(it_comes_and_goes_with_its_option) {
    for (size_t time = 0; time < 20; time++) {
        REQUIRE_EQUAL(thread_count(), 1);
        set_options("trimmer=3600000");
        REQUIRE_EQUAL(thread_count(), 3);
        set_options("trimmer=on");
        REQUIRE_EQUAL(thread_count(), 3);
        set_options("trimmer=off");
    }
}

MOAT_SCENARIO(a_shorter_period_holds_at_once) {
    set_options("trimmer=3600000");
    the_reserve_goes_back();
}

MOAT_SCENARIO(a_period_out_of_range_is_refused) {
    expect_report("moat: bad value '9' for trimmer");
    REQUIRE_EQUAL(moat_set(NULL, "trimmer=9"), EINVAL);
    REQUIRE_EQUAL(thread_count(), 1);
}

static void shrink_unasked(void) {
    REQUIRE_EQUAL(thread_count(), 3);
    size_t before = resident_bytes();
    free_batch(allocate_batch(24 * MIB, 1000));
    await_resident_at_most(before + 2 * MIB, NULL);
}

MOAT_SCENARIO(a_fork_child_has_its_own) {
    set_options("trimmer=10");
    REQUIRE_EQUAL(run_in_child(shrink_unasked), 0);
}

static void end_the_main_thread(void) {
    set_options("trimmer=10");
    pthread_exit(NULL);
}

MOAT_SCENARIO(it_does_not_keep_the_process_alive) {
    REQUIRE_EQUAL(run_in_child(end_the_main_thread), 0);
}

MOAT_SCENARIO(it_takes_none_of_the_programs_signals) {
    set_options("trimmer=10");
    sigset_t set;
    int signal = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && kill(getpid(), SIGTERM) == 0);
    REQUIRE(sigwait(&set, &signal) == 0 && signal == SIGTERM);
}

MOAT_SCENARIO(it_takes_none_of_the_programs_descriptors) {
    int file = open("/dev/null", O_WRONLY);
    REQUIRE(file >= 0);
    int next = dup(file);
    REQUIRE(next >= 0);
    set_options("trimmer=10");
    for (size_t time = 0; time < 200000; time++) {
        REQUIRE(close(next) == 0 && dup2(file, next) == next && write(next, "", 1) == 1);
    }
}

MOAT_SCENARIO(it_sweeps_what_an_idle_program_has_freed) {
    set_options("quarantine=sweep,poison=all");
    struct batch lasting = allocate_batch(100 * MIB, 1000);
    malloc_trim(0);
    size_t before = resident_bytes();
    free_batch(allocate_batch(20 * MIB, 1000));
    REQUIRE_AT_LEAST(resident_bytes(), before + 10 * MIB);
    set_options("trimmer=10");
    await_resident_at_most(before + 5 * MIB, NULL);
    free_batch(lasting);
}

static void *churn_and_rest(void *unused) {
    for (size_t round = 0; round < 8; round++) {
        churn((uintptr_t)&round + round, 3000);
        usleep(round % 4 * 10 * 1000);
    }
    return unused;
}

static void work_a_little(void) {
    churn(1, 500);
}

MOAT_SCENARIO(threads_that_work_rest_and_fork_keep_their_blocks) {
    set_options("trimmer=10");
    start_busy_threads();
    run_on_threads(churn_and_rest, 6);
    for (size_t time = 0; time < 10; time++) {
        REQUIRE_EQUAL(run_in_child(work_a_little), 0);
    }
    stop_busy_threads();
    REQUIRE_EQUAL(moat_verify(), 0);
}
