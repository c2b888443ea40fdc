#include "idle_pool.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, USES = 40, AT_ONCE = 4 };

static pthread_t threads[THREADS];
static pthread_barrier_t together;

static void *work_and_wait(void *unused) {
    void *own = patterned_block(100);
    for (size_t size = 16; size < 120 * KIB; size += size / 8) {
        for (size_t use = 0; use < USES; use += AT_ONCE) {
            void *blocks[AT_ONCE];
            for (size_t index = 0; index < AT_ONCE; index++) {
                blocks[index] = filled_block(size, 1);
            }
            for (size_t index = 0; index < AT_ONCE; index++) {
                free(blocks[index]);
            }
        }
    }
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
    churn((uintptr_t)own, 500);
    REQUIRE(holds_pattern(own, 100));
    return unused;
}

void start_idle_pool(void) {
    pthread_barrier_init(&together, NULL, THREADS + 1);
    for (size_t index = 0; index < THREADS; index++) {
        threads[index] = start_thread(work_and_wait, NULL);
    }
    pthread_barrier_wait(&together);
}

void end_idle_pool(void) {
    pthread_barrier_wait(&together);
    for (size_t index = 0; index < THREADS; index++) {
        join_thread(threads[index]);
    }
}

void await_resident_at_most(size_t bytes, void (*meanwhile)(void)) {
    for (time_t end = time(NULL) + 60; resident_bytes() > bytes && time(NULL) < end;) {
        if (meanwhile != NULL) {
            meanwhile();
        }
        usleep(5000);
    }
    REQUIRE_AT_MOST(resident_bytes(), bytes);
}
