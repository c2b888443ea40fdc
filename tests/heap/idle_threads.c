// The memory that sleeping threads have kept for themselves.
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "idle_pool.h"

static size_t start_pool(void) {
    size_t before = resident_bytes();
    start_idle_pool();
    REQUIRE_AT_LEAST(resident_bytes(), before + POOL_KEEPS);
    return before;
}

MOAT_SCENARIO(malloc_trim_takes_it_back) {
    size_t before = start_pool();
    REQUIRE_EQUAL(malloc_trim(0), 1);
    REQUIRE_AT_MOST(resident_bytes(), before + POOL_NEEDS);
    end_idle_pool();
}

static void work_a_little(void) {
    free_batch(allocate_batch(200 * KIB, 100));
}

MOAT_SCENARIO(a_thread_that_is_at_work_takes_it_back) {
    size_t before = start_pool();
    await_resident_at_most(before + POOL_NEEDS + 4 * MIB, work_a_little); // and the reserve
    end_idle_pool();
}

MOAT_SCENARIO(it_is_taken_back_before_an_allocation_fails) {
    start_pool();
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes(), RLIM_INFINITY}) == 0);
    free(filled_block(POOL_KEEPS, 1));
}

static pthread_barrier_t together;

static void *rush_and_wait(void *unused) {
    for (size_t round = 0; round < 4; round++) {
        struct batch batch = allocate_batch(3 * MIB, 1000);
        pthread_barrier_wait(&together);
        free_batch(batch);
        pthread_barrier_wait(&together);
    }
    pause();
    return unused;
}

MOAT_SCENARIO(most_goes_back_unasked_when_a_rush_ends) {
    enum { THREADS = 64 };
    size_t before = resident_bytes();
    pthread_barrier_init(&together, NULL, THREADS + 1);
    for (size_t index = 0; index < THREADS; index++) {
        start_thread(rush_and_wait, NULL);
    }
    for (size_t wait = 0; wait < 8; wait++) {
        pthread_barrier_wait(&together);
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 60 * MIB);
}

static void trim_and_work(void) {
    malloc_trim(0);
    run_on_threads(opaque_pointer, 4);
    churn(1, 2000);
    malloc_trim(0);
}

MOAT_SCENARIO(a_fork_child_leaves_the_threads_that_it_lacks_alone) {
    start_pool();
    churn(2, 100);
    REQUIRE_EQUAL(run_in_child(trim_and_work), 0);
    end_idle_pool();
}
