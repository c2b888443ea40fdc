// What record=calls and record=samples keep of each call.
#include "playback.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ONE = 256 };

// So that the compiler knows nothing of them.
static volatile size_t too_much = SIZE_MAX / 2;
static volatile size_t odd = 3;

static struct playback stop_and_play(void) {
    stop_recording();
    return play(getpid(), 1);
}

static uintptr_t freed(void *block) {
    uintptr_t address = (uintptr_t)block;
    free(block);
    return address;
}

MOAT_SCENARIO(each_call_has_its_arguments_result_and_thread) {
    struct played_call wanted[20];
    size_t count = 0;
#define WANT(name, ...) (wanted[count++] = (struct played_call){name, __VA_ARGS__})
    record("calls");
    uintptr_t first = (uintptr_t)malloc(10);
    WANT("malloc", .result = first, .size = 10);
    uintptr_t grown = (uintptr_t)realloc((void *)first, 5 * MIB);
    WANT("realloc", .passed = first, .result = grown, .size = 5 * MIB);
    REQUIRE(realloc((void *)grown, too_much) == NULL);
    WANT("realloc", .passed = grown, .size = too_much);
    WANT("free", .passed = freed((void *)grown));
    WANT("free", .passed = freed(NULL));
    WANT("calloc", .result = (uintptr_t)calloc(7, 3), .size = 21, .argument = 7);
    REQUIRE(calloc(too_much, 4) == NULL && errno == ENOMEM);
    WANT("calloc", .size = SIZE_MAX, .argument = too_much);
    REQUIRE(malloc(too_much) == NULL && errno == ENOMEM);
    WANT("malloc", .size = too_much);
    WANT("aligned_alloc", .result = (uintptr_t)aligned_alloc(64, 128), .size = 128, .argument = 64);
    WANT("memalign", .result = (uintptr_t)memalign(8, 9), .size = 9, .argument = 8);
    void *unset = NULL;
    REQUIRE_EQUAL(posix_memalign(&unset, odd, 5), EINVAL);
    WANT("posix_memalign", .size = 5, .argument = 3);
    WANT("moat_heap_alloc", .result = (uintptr_t)moat_heap_alloc(NULL, 6, 32), .size = 6,
         .argument = 32);
    uintptr_t sized = wanted[count - 1].result;
    REQUIRE_EQUAL(moat_free_sized((void *)sized, 6), 0);
    WANT("moat_free_sized", .passed = sized, .size = 6);

    struct playback playback = stop_and_play();
    REQUIRE(playback.content == TRACE && playback.has_end && playback.padding == 0);
    REQUIRE_EQUAL(playback.count, count);
    for (size_t index = 0; index < count; index++) {
        struct played_call call = playback.calls[index];
        REQUIRE(strcmp(call.function, wanted[index].function) == 0);
        REQUIRE_EQUAL(call.passed, wanted[index].passed);
        REQUIRE_EQUAL(call.result, wanted[index].result);
        REQUIRE_EQUAL(call.size, wanted[index].size);
        REQUIRE_EQUAL(call.argument, wanted[index].argument);
        REQUIRE_EQUAL(call.weight, call.result != 0 ? ONE : 0);
        REQUIRE_EQUAL(call.thread, gettid());
        REQUIRE_AT_LEAST(call.depth, 2);
    }
}

MOAT_SCENARIO(trace_depth_limits_the_stack) {
    REQUIRE_EQUAL(moat_set(NULL, "trace_depth=1"), 0);
    record("calls");
    free(malloc(1));
    REQUIRE_EQUAL(stop_and_play().calls[0].depth, 1);
}

enum { THREADS = 6, ROUNDS = 10000, MARK = 77 };

// Large blocks pass between threads soonest.
static void *resize_at_random(void *unused) {
    static unsigned last_seed;
    unsigned seed = __atomic_add_fetch(&last_seed, 1, __ATOMIC_RELAXED);
    void *blocks[4] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        void **block = &blocks[rand_r(&seed) % COUNT_OF(blocks)];
        size_t size = 100 + rand_r(&seed) % (round % 4 == 0 ? 300 * KIB : 20 * KIB);
        *block = realloc(*block, size); // NOLINT(bugprone-suspicious-realloc-usage)
        REQUIRE(*block != NULL);
        free(malloc(MARK));
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        free(blocks[index]);
    }
    return unused;
}

MOAT_SCENARIO(threads_lose_no_call_and_no_reuse_comes_before_its_free) {
    REQUIRE_EQUAL(moat_set(NULL, "quarantine=off"), 0);
    record("calls");
    run_on_threads(resize_at_random, THREADS);
    struct playback playback = stop_and_play();
    REQUIRE_EQUAL(calls_of_size(&playback, MARK), (size_t)THREADS * ROUNDS);
    REQUIRE_AT_MOST(require_order(&playback), (size_t)2 * THREADS); // what glibc keeps for threads
    REQUIRE_EQUAL(playback.warnings, 0);
}

MOAT_SCENARIO(each_sample_is_ended_by_its_free_or_realloc) {
    REQUIRE_EQUAL(moat_set(NULL, "quarantine=off,trace=sampled"), 0);
    record("samples");
    run_on_threads(resize_at_random, THREADS);
    struct playback playback = stop_and_play();
    REQUIRE_EQUAL(playback.content, PROFILE);
    REQUIRE_BETWEEN(playback.count, 1000, (size_t)2 * THREADS * ROUNDS);
    REQUIRE_AT_MOST(require_order(&playback), (size_t)2 * THREADS);
    for (size_t index = 0; index < playback.count; index++) {
        struct played_call call = playback.calls[index];
        REQUIRE(call.result != 0 ? call.weight != 0 && call.depth != 0 : call.passed != 0);
    }
}

MOAT_SCENARIO(each_start_has_a_file_and_nothing_is_kept_in_between) {
    record("calls");
    free(malloc(101));
    stop_recording();
    free(malloc(102));
    record("calls");
    free(malloc(103));
    REQUIRE_EQUAL(moat_set(NULL, "canary=off"), 0);
    free(malloc(103));
    struct playback first = stop_and_play();
    struct playback second = play(getpid(), 2);
    REQUIRE(first.count == 2 && calls_of_size(&first, 101) == 1 && first.has_end);
    REQUIRE(second.count == 4 && calls_of_size(&second, 103) == 2 && second.has_end);
}

MOAT_SCENARIO(switching_while_threads_allocate_leaves_whole_files) {
    start_busy_threads();
    for (int serial = 1; serial <= 30; serial++) {
        record("calls");
        free(malloc(MARK));
        stop_recording();
        struct playback playback = play(getpid(), serial);
        REQUIRE(playback.has_end && playback.padding == 0 && playback.count >= 2);
    }
    stop_busy_threads();
}

static void *fill_several_chunks(void *unused) {
    for (int round = 0; round < 50000; round++) {
        errno = EDOM;
        free(realloc(malloc(MARK), 200));
        REQUIRE_EQUAL(errno, EDOM);
    }
    return unused;
}

MOAT_SCENARIO(errno_and_descriptors_stay_as_they_were) {
    int lowest = open("/dev/null", O_RDONLY);
    close(lowest);
    record("calls");
    fill_several_chunks(NULL);
    REQUIRE_EQUAL(open("/dev/null", O_RDONLY), lowest);
    struct playback playback = stop_and_play();
    REQUIRE_EQUAL(playback.count, 150000);
}

static void *record_on_this_thread(void *unused) {
    record("calls");
    return fill_several_chunks(unused);
}

MOAT_SCENARIO(the_smallest_stack_is_enough) {
    recording_folder();
    join_thread(start_thread_with_stack(record_on_this_thread, NULL, PTHREAD_STACK_MIN));
    struct playback playback = stop_and_play();
    REQUIRE_EQUAL(calls_of_size(&playback, MARK), 50000);
    REQUIRE(playback.calls[0].thread != (size_t)gettid());
}
