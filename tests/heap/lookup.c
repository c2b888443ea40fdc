// moat_room and moat_freeable.
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "support/probes.h"

MOAT_SCENARIO(room_is_exact_from_every_byte) {
    for (size_t size = 0; size < 300 * KIB; size += size / 16 + 1) {
        char *block = malloc(size);
        for (size_t offset = 0; offset <= size; offset++) {
            REQUIRE_EQUAL(moat_room(block + offset), size - offset);
            REQUIRE_EQUAL(moat_freeable(block + offset), offset == 0);
        }
        unsigned char *stale = freed(block);
        REQUIRE(moat_room(stale) == 0 && moat_room(stale + size / 2) == 0 && !moat_freeable(stale));
    }
}

MOAT_SCENARIO(memory_outside_the_heap_has_no_bound) {
    static char global;
    char local = 0;
    const void *const pointers[] = {NULL, &global, &local, "text", (void *)-1};
    for (int allocated = 0; allocated < 2; allocated++) {
        for (size_t index = 0; index < COUNT_OF(pointers); index++) {
            REQUIRE(moat_room(pointers[index]) == SIZE_MAX && !moat_freeable(pointers[index]));
        }
        free(malloc(1));
    }
}

static char *fixed_blocks[COUNT_OF(KINDS_OF_SIZE)];
static volatile sig_atomic_t checks;

static void check_fixed_blocks(int signal_number) {
    (void)signal_number;
    FOR_EACH_KIND_OF_SIZE() {
        REQUIRE_EQUAL(moat_room(fixed_blocks[kind] + size / 2), size - size / 2);
    }
    checks = checks + 1;
}

static void make_fixed_blocks(void) {
    FOR_EACH_KIND_OF_SIZE() {
        fixed_blocks[kind] = malloc(size);
    }
}

MOAT_SCENARIO(it_works_in_a_handler_that_interrupts_malloc) {
    make_fixed_blocks();
    signal(SIGALRM, check_fixed_blocks);
    struct itimerval often = {{0, 200}, {0, 200}};
    REQUIRE(setitimer(ITIMER_REAL, &often, NULL) == 0);
    for (uint64_t seed = 1; checks < 1000; seed++) {
        churn(seed, 500);
    }
    signal(SIGALRM, SIG_IGN);
}

static bool done;

static void *grow_and_shrink_the_heap(void *unused) {
    for (size_t round = 0; round < 12; round++) {
        free_batch(allocate_batch(8 * MIB, 16 << round));
        free(malloc(MIB << round)); // the address map is copied as it grows
        churn(round + 1, 2000);
    }
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    return unused;
}

MOAT_SCENARIO(it_is_right_while_another_thread_changes_the_heap) {
    make_fixed_blocks();
    pthread_t thread = start_thread(grow_and_shrink_the_heap, NULL);
    uint64_t random = 1;
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {
        check_fixed_blocks(0);
        // A stale pointer may get any answer that some block could give, but never a fault.
        size_t room = moat_room(fixed_blocks[0] + next_random(&random) % (400 * MIB));
        REQUIRE(room == SIZE_MAX || room <= 2 * GIB);
    }
    join_thread(thread);
}
