// Threads that keep replacing large blocks, and so reuse runs without the window's lock.
#include <malloc.h>
#include <stdlib.h>

#include "support/probes.h"
#include "support/violations.h"

enum { SIZE = 512 * 1024, THREADS = 4 };

static void replace_a_few(void) {
    for (size_t time = 0; time < 4; time++) {
        free(filled_block(SIZE, 1));
    }
}

static void *replace_and_look(void *seed) {
    uint64_t random = (uintptr_t)seed;
    unsigned char *last = NULL;
    for (size_t time = 0; time < 200; time++) {
        size_t size = SIZE - next_random(&random) % (time < 100 ? 1000 : 300 * KIB);
        unsigned char *block = calloc(1, size);
        REQUIRE(block != last);
        REQUIRE_EQUAL(moat_room(block), size);
        REQUIRE_EQUAL(moat_room(block + size - 1), 1);
        REQUIRE_EQUAL(block[0] | block[size / 2] | block[size - 1], 0);
        block[0] = block[size / 2] = block[size - 1] = 1;
        last = freed(block);
    }
    return NULL;
}

MOAT_SCENARIO(each_is_exact_and_none_comes_straight_back_while_the_tables_grow) {
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        threads[index] = start_thread(replace_and_look, (void *)(index + 1));
    }
    for (size_t size = 32 * MIB; size <= 512 * MIB; size *= 2) {
        free(opaque_pointer(malloc(size)));
        REQUIRE_EQUAL(moat_verify(), 0);
    }
    for (size_t index = 0; index < THREADS; index++) {
        join_thread(threads[index]);
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

static void *misuse_a_kept_run(void *unused) {
    replace_a_few();
    unsigned char *stale = freed(filled_block(SIZE, 1));
    REQUIRE_EQUAL(moat_room(stale), 0);
    REQUIRE_EQUAL(moat_room(stale + SIZE / 2), 0);
    REQUIRE(holds_only(stale, 256, 0xE5));
    watch_violations();
    free(stale);
    REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED);
    return unused;
}

MOAT_SCENARIO(a_run_that_is_kept_reads_as_freed) {
    run_on_thread(misuse_a_kept_run, NULL);
}

static void require_guard_after(size_t size) {
    unsigned char *block = filled_block(size, 1);
    REQUIRE_AT_MOST(readable_pages_from(block + size, 100) * page_size(), 64 * KIB + page_size());
    free(block);
}

static void *replace_with_shorter(void *unused) {
    for (size_t time = 0; time < 4; time++) {
        free(filled_block(MIB, 1));
    }
    require_guard_after(MIB - 60 * KIB);
    return unused;
}

MOAT_SCENARIO(a_guard_is_as_near_to_a_block_that_replaces_a_longer_one) {
    run_on_thread(replace_with_shorter, NULL);
}

static void *replace_across_a_change(void *unused) {
    set_options("guard_pages=off");
    replace_a_few();
    void *old = filled_block(SIZE, 1);
    set_options("guard_pages=auto");
    free(old);
    for (size_t time = 0; time < 4; time++) {
        require_guard_after(SIZE);
    }
    return unused;
}

MOAT_SCENARIO(a_run_from_before_guards_were_turned_on_gets_one) {
    run_on_thread(replace_across_a_change, NULL);
}

static pthread_barrier_t together;
static void *contested;

static void *contest(void *index) {
    for (size_t time = 0; time < 300; time++) {
        replace_a_few();
        pthread_barrier_wait(&together);
        if (index == NULL) {
            contested = malloc(SIZE);
        }
        pthread_barrier_wait(&together);
        free(contested);
        pthread_barrier_wait(&together);
        if (index == NULL) {
            REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED);
        }
    }
    return NULL;
}

MOAT_SCENARIO(of_two_frees_at_once_exactly_one_wins) {
    watch_violations();
    pthread_barrier_init(&together, NULL, 2);
    pthread_t other = start_thread(contest, &together);
    contest(NULL);
    join_thread(other);
    REQUIRE_EQUAL(moat_verify(), 0);
}

static void *replace_and_trim(void *unused) {
    free(malloc(1));
    size_t before = resident_bytes();
    size_t used = mallinfo2().uordblks;
    replace_a_few();
    REQUIRE_AT_MOST(mallinfo2().uordblks, used + 64 * KIB);
    REQUIRE_AT_LEAST(resident_bytes(), before + SIZE);
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), before + SIZE - 64 * KIB);
    return unused;
}

MOAT_SCENARIO(kept_runs_count_as_free_and_go_back_on_request) {
    run_on_thread(replace_and_trim, NULL);
}

static void *replace_and_end(void *unused) {
    replace_a_few();
    pthread_barrier_wait(&together);
    return unused;
}

MOAT_SCENARIO(kept_runs_go_back_when_their_threads_end) {
    enum { MANY = 60 };
    size_t before = resident_bytes();
    pthread_barrier_init(&together, NULL, MANY);
    run_on_threads(replace_and_end, MANY);
    REQUIRE_AT_MOST(resident_bytes(), before + 40 * MIB); // of the 60 that they held
}
