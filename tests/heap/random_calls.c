// Long seeded sequences of calls agree with the reference, and leave the heap sound.
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "model.h"
#include "support/support.h"

#ifdef SANITIZED
enum { STEPS = 100000 };
#else
enum { STEPS = 300000 };
#endif

enum { WORKERS = 6, CROWD = 80 }; // a crowd is more threads than there are arenas

static struct exchange exchange = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct model models[CROWD];
static moat_heap *heaps[2];

static struct model *start_model(size_t index, size_t row_count) {
    if (!model_may_sweep()) {
        REQUIRE_EQUAL(moat_set(NULL, "quarantine=short"), 0);
    }
    struct model *model = &models[index];
    model->random = index + 1;
    model->row_count = row_count;
    model->large_one_in = 150;
    return model;
}

static void finish(void) {
    REQUIRE_EQUAL(moat_verify(), 0);
    for (size_t index = 0; index < CROWD; index++) {
        model_free_all(models[index].rows, models[index].row_count);
    }
    model_free_all(exchange.rows, COUNT_OF(exchange.rows));
    REQUIRE_EQUAL(moat_verify(), 0);
    for (size_t index = 0; index < COUNT_OF(heaps) && heaps[index] != NULL; index++) {
        REQUIRE_EQUAL(moat_heap_destroy(heaps[index]), 0);
    }
    // Nothing has been lost: what remains is libc's own, and the last few slots in quarantine.
    malloc_trim(0);
    struct mallinfo2 usage = mallinfo2();
    REQUIRE_EQUAL(usage.hblks, 0);
    REQUIRE_AT_MOST(usage.uordblks, MIB);
}

MOAT_SCENARIO(one_thread) {
    model_run(start_model(0, MODEL_BLOCKS), STEPS);
    finish();
}

MOAT_SCENARIO(mostly_large_blocks) {
    struct model *model = start_model(0, 100);
    model->large_one_in = 2;
    model_run(model, STEPS / 80);
    finish();
}

MOAT_SCENARIO(options_that_change) {
    struct model *model = start_model(0, MODEL_BLOCKS / 4);
    model->changes_options = true;
    model->takes_handles = true;
    model_run(model, STEPS / 3);
    finish();
}

static void *work(void *model) {
    model_run(model, STEPS / 100);
    return NULL;
}

// Each round's threads take over the blocks of the last round's, which have ended.
static void run_rounds(size_t rounds, size_t threads, void meanwhile(void)) {
    for (size_t index = 0; index < threads; index++) {
        start_model(index, 500)->exchange = &exchange;
    }
    for (size_t round = 0; round < rounds; round++) {
        pthread_t started[CROWD];
        size_t count = round % 3 == 2 ? threads / 3 : threads; // fewer, so some arenas are orphans
        for (size_t index = 0; index < count; index++) {
            started[index] = start_thread(work, &models[(index + round) % threads]);
        }
        meanwhile();
        for (size_t index = 0; index < count; index++) {
            join_thread(started[index]);
        }
    }
    finish();
}

static void verify_often(void) {
    for (int time = 0; time < 10; time++) {
        REQUIRE_EQUAL(moat_verify(), 0);
        usleep(500);
    }
}

MOAT_SCENARIO(threads_that_trade_blocks_and_come_and_go) {
    run_rounds(20, WORKERS, verify_often);
}

MOAT_SCENARIO(threads_while_options_change) {
    models[0].changes_options = true;
    run_rounds(10, WORKERS, verify_often);
}

// Two threads to a heap, and blocks pass between all of them.
static void share_private_heaps(void) {
    start_model(0, 0); // for the options that the heaps inherit
    heaps[0] = moat_heap_create("plain", NULL);
    heaps[1] = moat_heap_create("changing", "preset=strict");
    REQUIRE(heaps[0] != NULL && heaps[1] != NULL);
    for (size_t index = 0; index < WORKERS; index++) {
        models[index].heap = index % 3 < COUNT_OF(heaps) ? heaps[index % 3] : NULL;
        models[index].takes_handles = true;
    }
    models[1].changes_options = true;
}

MOAT_SCENARIO(threads_on_private_heaps) {
    share_private_heaps();
    run_rounds(10, WORKERS, verify_often);
}

MOAT_SCENARIO(threads_that_share_arenas) {
    run_rounds(1, CROWD, verify_often);
}

static void work_in_child(void) {
    struct model *model = start_model(CROWD - 1, 500);
    model_run(model, 1000);
    model->heap = heaps[1];
    model_run(model, 1000);
    REQUIRE_EQUAL(moat_verify(), 0);
}

static void fork_twice(void) {
    REQUIRE_EQUAL(run_in_child(work_in_child), 0);
    REQUIRE_EQUAL(run_in_child(work_in_child), 0);
}

MOAT_SCENARIO(forks_while_threads_work) {
    share_private_heaps();
    run_rounds(10, WORKERS, fork_twice);
}
