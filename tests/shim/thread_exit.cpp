// Calls from thread-local destructors, which may run after the allocator's own.
#include <climits>
#include <cstdlib>
#include <string>

#include "support/support.h"

static size_t destructor_calls;

struct allocates_when_destroyed {
    std::string text = std::string(500, 'x');

    ~allocates_when_destroyed() {
        churn(destructor_calls++, 100);
        REQUIRE(text == std::string(500, 'x'));
    }
};

SCENARIO(calls_from_thread_local_objects_destructors_are_served) {
    for (size_t round = 0; round < 50; round++) {
        run_on_thread(
            [](void *) {
                thread_local allocates_when_destroyed object;
                return static_cast<void *>(&object);
            },
            nullptr);
    }
    REQUIRE_EQUAL(destructor_calls, 50);
}

static pthread_key_t key;
static thread_local size_t rounds_left = PTHREAD_DESTRUCTOR_ITERATIONS;
static bool only_in_last_round;

// Sets the key again, so that it also runs in glibc's last round, after which no hook can.
static void destroy_and_return(void *value) {
    destructor_calls++;
    if (--rounds_left > 0) {
        REQUIRE(pthread_setspecific(key, value) == 0);
    }
    if (rounds_left == 0 || !only_in_last_round) {
        for (size_t size = 16; size <= 4096; size *= 4) {
            free(patterned_block(size));
        }
    }
}

static void run_threads_with_the_key(size_t count) {
    for (size_t round = 0; round < count; round++) {
        run_on_thread(
            [](void *) -> void * {
                REQUIRE(pthread_setspecific(key, &key) == 0);
                return nullptr;
            },
            nullptr);
    }
}

static void require_served_without_growth() {
    free(malloc(1)); // any key of the allocator's now comes before ours
    REQUIRE(pthread_key_create(&key, destroy_and_return) == 0);
    run_threads_with_the_key(500);
    size_t before = resident_bytes();
    run_threads_with_the_key(2000);
    REQUIRE_EQUAL(destructor_calls, 2500 * PTHREAD_DESTRUCTOR_ITERATIONS);
    REQUIRE_AT_MOST(resident_bytes(), before + 4 * MIB);
}

SCENARIO(calls_from_every_round_of_key_destructors_are_served_and_strand_nothing) {
    require_served_without_growth();
}

SCENARIO(a_first_call_in_the_last_round_of_key_destructors_strands_nothing) {
    only_in_last_round = true;
    require_served_without_growth();
}
