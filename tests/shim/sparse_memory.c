// Memory that a program has stopped using, or never touched, costs little.
#include <stdlib.h>

#include "support/probes.h"

enum { IDLE_THREADS = 2000 };
static pthread_barrier_t turn_over;
static pthread_barrier_t measured;

// The smallest come last, because the last few blocks that a thread freed wait in quarantine.
static void *use_many_size_classes_and_idle(void *unused) {
    for (size_t size = 128 * KIB; size > 16; size -= size / 8) {
        char *block = malloc(size);
        REQUIRE(block != NULL);
        for (size_t offset = 0; offset < size; offset += page_size()) {
            block[offset] = 1;
        }
        free(block);
    }
    pthread_barrier_wait(&turn_over);
    pthread_barrier_wait(&measured);
    return unused;
}

// One thread works at a time, so that the figure does not depend on the scheduler.
SCENARIO(two_thousand_idle_threads_keep_little_of_the_size_classes_that_they_used) {
    static pthread_t threads[IDLE_THREADS];
    REQUIRE(pthread_barrier_init(&turn_over, NULL, 2) == 0);
    REQUIRE(pthread_barrier_init(&measured, NULL, IDLE_THREADS + 1) == 0);
    for (size_t index = 0; index < IDLE_THREADS; index++) {
        threads[index] = start_thread(use_many_size_classes_and_idle, NULL);
        pthread_barrier_wait(&turn_over);
    }
    REQUIRE_AT_MOST(resident_bytes(), IDLE_THREADS * 24 * page_size());
    pthread_barrier_wait(&measured);
    for (size_t index = 0; index < IDLE_THREADS; index++) {
        join_thread(threads[index]);
    }
}

// Each has four pages, of which the program touches the first, and the allocator the last.
SCENARIO(barely_touched_buffers_of_16000_bytes_stay_small) {
    const size_t count = 8000;
    size_t before = resident_bytes();
    for (size_t index = 0; index < count; index++) {
        char *block = malloc(16000);
        REQUIRE(block != NULL);
        block[0] = 1;
    }
    REQUIRE_AT_MOST(resident_bytes(), before + count * page_size() * 5 / 2);
}

// With no call to malloc_trim. A seventh of the bytes that were written stay in use.
SCENARIO(a_shrinking_realloc_gives_memory_back) {
    const size_t size = 1000000;
    const size_t count = 400;
    size_t before = resident_bytes();
    for (size_t index = 0; index < count; index++) {
        void *block = realloc(filled_block(size, 1), size / 7);
        REQUIRE(block != NULL && holds_only(block, size / 7, 1));
    }
    REQUIRE_AT_MOST(resident_bytes(), before + count * size / 3);
}

// A program that reads into a huge buffer, and then cuts it to fit. The kernel allows 65,530.
MOAT_SCENARIO(blocks_that_were_cut_to_fit_do_not_each_keep_a_mapping) {
    for (size_t count = 0; count < 5000; count++) {
        void *block = malloc(32 * MIB);
        REQUIRE(block != NULL && realloc(block, 140000) != NULL);
    }
    REQUIRE_AT_MOST(mapping_count(), 4500);
}
