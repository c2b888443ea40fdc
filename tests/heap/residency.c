// The options that decide what is resident.
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/probes.h"

static size_t resident_after_freeing(const char *options) {
    set_options(options);
    size_t before = resident_bytes();
    free_batch(allocate_batch(100 * MIB, 1000));
    free_batch(allocate_batch(100 * MIB, MIB));
    size_t after = resident_bytes();
    return after > before ? after - before : 0;
}

MOAT_SCENARIO(trim_eager_keeps_nothing) {
    REQUIRE_AT_MOST(resident_after_freeing("trim=eager"), 2 * MIB);
}

MOAT_SCENARIO(trim_off_keeps_all_until_asked) {
    size_t before = resident_bytes();
    REQUIRE_AT_LEAST(resident_after_freeing("trim=off"), 100 * MIB);
    REQUIRE_EQUAL(malloc_trim(0), 1);
    REQUIRE_AT_MOST(resident_bytes(), before + 2 * MIB);
}

MOAT_SCENARIO(mixed_blocks_freed_in_random_order_go_back_unasked) {
    enum { COUNT = 100000 };
    static void *blocks[COUNT];
    uint64_t random = 1;
    size_t before = resident_bytes();
    for (size_t index = 0; index < COUNT; index++) {
        size_t size = next_random(&random) % ((size_t)32 << next_random(&random) % 12);
        size_t other = next_random(&random) % (index + 1);
        blocks[index] = blocks[other];
        blocks[other] = filled_block(size, 1);
    }
    REQUIRE_AT_LEAST(resident_bytes(), before + 400 * MIB);
    for (size_t index = 0; index < COUNT; index++) {
        free(blocks[index]);
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 16 * MIB);
}

MOAT_SCENARIO(pages_between_a_few_survivors_go_back_unasked) {
    size_t before = resident_bytes();
    struct batch batch = allocate_batch(200 * MIB, 1000);
    thin_out_batch(batch, 60); // one in every slab
    REQUIRE_AT_MOST(resident_bytes(), before + 50 * MIB);
}

static size_t faults_in_first_use(size_t size) {
    enum { COUNT = 20 };
    volatile char *blocks[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        blocks[index] = malloc(size);
    }
    blocks[0] = realloc((void *)blocks[0], 2 * size);
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    for (size_t index = 0; index < COUNT; index++) {
        for (size_t offset = 0; offset < (index == 0 ? 2 * size : size); offset += 4096) {
            blocks[index][offset] = 1;
        }
    }
    getrusage(RUSAGE_SELF, &after);
    return (size_t)(after.ru_minflt - before.ru_minflt);
}

MOAT_SCENARIO(prefault_takes_the_faults_in_malloc) {
    REQUIRE_AT_LEAST(faults_in_first_use(2 * MIB), 20 * MIB / page_size());
    set_options("prefault=on");
    REQUIRE_AT_MOST(faults_in_first_use(2 * MIB), 2);
    REQUIRE_AT_MOST(faults_in_first_use(50 * KIB), 2);
}

static void require_locked_memory(void) {
    REQUIRE_AT_LEAST(locked_bytes(), 256 * KIB);
}

MOAT_SCENARIO(lock_metadata_locks_present_and_later_records_but_no_block) {
    free(malloc(1));
    REQUIRE_EQUAL(locked_bytes(), 0);
    set_options("lock_metadata=on");
    require_locked_memory();
    size_t at_first = locked_bytes();
    allocate_batch(20 * MIB, 30);
    REQUIRE_BETWEEN(locked_bytes(), at_first + MIB, 5 * MIB);
    REQUIRE_EQUAL(run_in_child(require_locked_memory), 0);
    set_options("lock_metadata=off");
    REQUIRE_EQUAL(locked_bytes(), 0);
}

MOAT_SCENARIO(a_refused_lock_is_named_once_and_the_heap_goes_on) {
    enum { NOBODY = 65534 }; // root may lock any amount
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}) == 0);
    REQUIRE(geteuid() != 0 || setuid(NOBODY) == 0);
    expect_report("moat: lock_metadata: ");
    set_options("lock_metadata=on");
    free_batch(allocate_batch(20 * MIB, 30));
}
