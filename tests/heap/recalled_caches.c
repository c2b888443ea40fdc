// malloc_trim takes slots from threads that are in the middle of malloc, realloc and free.
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "support/probes.h"

enum { THREADS = 2, HELD = 24, WORDS = 2, TRIMS = 500 };

static bool is_over;
static sem_t has_frozen;
static sem_t may_thaw;

static size_t random_size(uint64_t *random) {
    return WORDS * sizeof(uintptr_t) + next_random(random) % 3 * 16;
}

// A slot that has two owners, or was purged under its owner, loses its mark.
static void replace(uintptr_t **place, uint64_t *random) {
    uintptr_t *block = *place;
    REQUIRE(block == NULL || (block[0] == (uintptr_t)place && block[1] == ~(uintptr_t)place));
    if (block != NULL && next_random(random) % 4 == 0) {
        *place = realloc(block, 4 * random_size(random));
    } else if (block != NULL) {
        free(block);
        *place = NULL;
    } else {
        *place = block = malloc(random_size(random));
        block[0] = (uintptr_t)place;
        block[1] = ~(uintptr_t)place;
    }
}

static void *work(void *seed) {
    uint64_t random = (uintptr_t)seed;
    uintptr_t *blocks[HELD] = {0};
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
        replace(&blocks[next_random(&random) % HELD], &random);
    }
    for (size_t index = 0; index < HELD; index++) {
        free(blocks[index]);
    }
    return NULL;
}

static void run_beside_workers(void (*disturb)(pthread_t worker)) {
    pthread_t workers[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        workers[index] = start_thread(work, (void *)(index + 1));
    }
    for (size_t time = 0; time < TRIMS; time++) {
        disturb(workers[time % THREADS]);
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    for (size_t index = 0; index < THREADS; index++) {
        join_thread(workers[index]);
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

// A slot that is in no cache and no block any more would still count as used.
static void require_no_slot_is_lost(void (*disturb)(pthread_t worker)) {
    set_options("sample=off,quarantine=short"); // or each trim would sweep
    run_on_threads(opaque_pointer, THREADS);    // glibc keeps a block with each stack
    malloc_trim(0);
    size_t before = mallinfo2().uordblks;
    run_beside_workers(disturb);
    malloc_trim(0);
    REQUIRE_AT_MOST(mallinfo2().uordblks, before + 2 * KIB);
}

static void trim(pthread_t worker) {
    (void)worker;
    malloc_trim(0);
}

MOAT_SCENARIO(threads_that_run_lose_no_block) {
    require_no_slot_is_lost(trim);
}

// As a garbage collector's handler does. It may have stopped a thread that holds a lock, so it
// does not wait for good.
static void freeze(int signal) {
    (void)signal;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += limit.tv_nsec >= 998000000;
    limit.tv_nsec = (limit.tv_nsec + 2000000) % 1000000000;
    sem_post(&has_frozen);
    sem_timedwait(&may_thaw, &limit);
}

static void trim_while_frozen(pthread_t worker) {
    sem_trywait(&may_thaw);
    pthread_kill(worker, SIGUSR1);
    while (sem_wait(&has_frozen) != 0) {
    }
    malloc_trim(0);
    sem_post(&may_thaw);
}

MOAT_SCENARIO(threads_that_a_signal_has_frozen_lose_no_block) {
    sem_init(&has_frozen, 0, 0);
    sem_init(&may_thaw, 0, 0);
    REQUIRE(signal(SIGUSR1, freeze) != SIG_ERR);
    require_no_slot_is_lost(trim_while_frozen);
}
