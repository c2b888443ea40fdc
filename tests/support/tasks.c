#include "tasks.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blocks.h"
#include "require.h"

pthread_t start_thread_with_stack(void *(*work)(void *), void *argument, size_t stack_size) {
    size_t least = (size_t)PTHREAD_STACK_MIN;
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstacksize(&attributes, stack_size < least ? least : stack_size) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

pthread_t start_thread(void *(*work)(void *), void *argument) {
    // Small enough that stacks do not hide the heap in a measurement.
    return start_thread_with_stack(work, argument, 128 * KIB);
}

void *join_thread(pthread_t thread) {
    void *result;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

void *run_on_thread(void *(*work)(void *), void *argument) {
    return join_thread(start_thread(work, argument));
}

void run_on_threads(void *(*work)(void *), size_t count) {
    pthread_t threads[count];
    for (size_t index = 0; index < count; index++) {
        threads[index] = start_thread(work, NULL);
    }
    for (size_t index = 0; index < count; index++) {
        join_thread(threads[index]);
    }
}

enum { BUSY_THREAD_COUNT = 3 };
static pthread_t busy_threads[BUSY_THREAD_COUNT];
static pthread_barrier_t all_busy;
static atomic_bool stopping;

// Never touches the blocks, so that nearly all its time is spent inside the allocator.
static void *stay_busy(void *seed) {
    uint64_t random = (uintptr_t)seed;
    void *blocks[256];
    pthread_barrier_wait(&all_busy);
    while (!atomic_load(&stopping)) {
        size_t size = sample_sizes[next_random(&random) % SAMPLE_SIZE_COUNT];
        size_t count = size > 64 * KIB ? 4 : COUNT_OF(blocks);
        for (size_t index = 0; index < count; index++) {
            blocks[index] = malloc(size);
            REQUIRE(blocks[index] != NULL);
        }
        for (size_t index = 0; index < count; index++) {
            free(blocks[index]);
        }
    }
    return NULL;
}

void start_busy_threads(void) {
    REQUIRE(pthread_barrier_init(&all_busy, NULL, BUSY_THREAD_COUNT + 1) == 0);
    for (uintptr_t index = 0; index < BUSY_THREAD_COUNT; index++) {
        busy_threads[index] = start_thread(stay_busy, (void *)index);
    }
    pthread_barrier_wait(&all_busy);
}

void stop_busy_threads(void) {
    atomic_store(&stopping, true);
    for (size_t index = 0; index < BUSY_THREAD_COUNT; index++) {
        join_thread(busy_threads[index]);
    }
}

int wait_for(pid_t child) {
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run_in_child(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        // Some children are meant to abort; none should leave a core file.
        REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
        work();
        _exit(EXIT_SUCCESS);
    }
    return wait_for(child);
}
