// Memory stays flat however many threads come and go.
#include <stdlib.h>

#include "support/support.h"

static const size_t thread_block_sizes[] = {24, 100, 600, 3000};

// Frees the block of the thread before, and leaves one for the thread after.
static void *live_briefly(void *handed_over) {
    free(handed_over);
    for (size_t index = 0; index < COUNT_OF(thread_block_sizes); index++) {
        free(patterned_block(thread_block_sizes[index]));
    }
    return patterned_block(200);
}

static void run_short_threads(size_t count) {
    enum { AT_ONCE = 20 };
    static void *handed_over[AT_ONCE];
    pthread_t threads[AT_ONCE];
    for (size_t started = 0; started < count; started += AT_ONCE) {
        for (size_t index = 0; index < AT_ONCE; index++) {
            threads[index] = start_thread(live_briefly, handed_over[index]);
        }
        for (size_t index = 0; index < AT_ONCE; index++) {
            handed_over[index] = join_thread(threads[index]);
            REQUIRE(holds_pattern(handed_over[index], 200));
        }
    }
}

// The allowance is under 50 bytes for each thread.
SCENARIO(a_hundred_thousand_short_threads_leave_memory_flat) {
    run_short_threads(5000);
    size_t resident = resident_bytes();
    size_t mappings = mapping_count();
    run_short_threads(95000);
    REQUIRE_AT_MOST(resident_bytes(), resident + 4 * MIB);
    REQUIRE_AT_MOST(mapping_count(), mappings + 100);
}

enum { LIVE_THREADS = 2000 };
static pthread_barrier_t checkpoint;

static void *hold_blocks_until_measured(void *unused) {
    void *blocks[COUNT_OF(thread_block_sizes)];
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        blocks[index] = patterned_block(thread_block_sizes[index]);
    }
    pthread_barrier_wait(&checkpoint);
    pthread_barrier_wait(&checkpoint);
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        REQUIRE(holds_pattern(blocks[index], thread_block_sizes[index]));
        free(blocks[index]);
    }
    return unused;
}

static size_t resident_with_all_threads_alive(void) {
    static pthread_t threads[LIVE_THREADS];
    for (size_t index = 0; index < LIVE_THREADS; index++) {
        threads[index] = start_thread(hold_blocks_until_measured, NULL);
    }
    pthread_barrier_wait(&checkpoint);
    size_t resident = resident_bytes();
    REQUIRE_AT_LEAST(thread_count(), LIVE_THREADS);
    // Each stack takes two mappings by itself.
    REQUIRE_AT_MOST(mapping_count(), 5 * LIVE_THREADS);
    pthread_barrier_wait(&checkpoint);
    for (size_t index = 0; index < LIVE_THREADS; index++) {
        join_thread(threads[index]);
    }
    return resident;
}

SCENARIO(two_thousand_live_threads_cost_a_few_pages_each) {
    REQUIRE(pthread_barrier_init(&checkpoint, NULL, LIVE_THREADS + 1) == 0);
    size_t first = resident_with_all_threads_alive();
    REQUIRE_AT_MOST(first, LIVE_THREADS * 16 * page_size());
    resident_with_all_threads_alive();
    REQUIRE_AT_MOST(resident_with_all_threads_alive(), first + first / 4);
}

static void *allocate_and_die(void *batch) {
    *(struct batch *)batch = allocate_batch(32 * MIB, 256);
    return NULL;
}

// One block in eight stays, so no page can go back to the system: only reuse keeps the heap small.
MOAT_SCENARIO(the_gaps_in_a_dead_threads_memory_are_reused_by_the_main_thread) {
    free(patterned_block(256));
    struct batch orphans;
    run_on_thread(allocate_and_die, &orphans);
    thin_out_batch(orphans, 8);
    size_t before = resident_bytes();
    struct batch ours = allocate_batch(24 * MIB, 256);
    REQUIRE_AT_MOST(resident_bytes(), before + 6 * MIB);
    free_batch(ours);
    free_batch(orphans);
}

static void *leave_one_block(void *unused) {
    (void)unused;
    return patterned_block(64);
}

SCENARIO(threads_that_each_leave_one_block_share_pages) {
    static void *left[5000];
    size_t before = resident_bytes();
    for (size_t index = 0; index < COUNT_OF(left); index++) {
        left[index] = run_on_thread(leave_one_block, NULL);
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 4 * MIB);
    for (size_t index = 0; index < COUNT_OF(left); index++) {
        REQUIRE(holds_pattern(left[index], 64));
        free(left[index]);
    }
}
