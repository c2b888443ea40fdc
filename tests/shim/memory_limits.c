// Under a limit, allocation works, and fails with ENOMEM only when memory is really short.
// RLIMIT_DATA counts private writable mappings, as strict overcommit does.
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/support.h"

static const size_t LIMIT = 256 * MIB;

static void set_limit(int resource) {
    REQUIRE(setrlimit(resource, &(struct rlimit){LIMIT, LIMIT}) == 0);
}

// Allocates until it fails, frees it all, and gives the bytes that were held.
static size_t capacity_for(size_t size) {
    void *list = NULL;
    size_t total = 0;
    errno = 0;
    for (void **block; (block = malloc(size)) != NULL; total += size) {
        REQUIRE_AT_MOST(total, LIMIT);
        *block = list;
        list = block;
    }
    REQUIRE_EQUAL(errno, ENOMEM);
    while (list != NULL) {
        void *next = *(void **)list;
        free(list);
        list = next;
    }
    return total;
}

// Each size must be able to use what the size before it gave up.
static void require_most_of_the_limit_is_usable(void) {
    const size_t sizes[] = {200 * MIB, 1000, MIB, 20000, 200 * MIB};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        REQUIRE_AT_LEAST(capacity_for(sizes[index]), LIMIT / 4 * 3);
    }
    churn(1, 2000);
}

ENTRY_POINT(use_most_of_the_limit) {
    require_most_of_the_limit_is_usable();
}

SCENARIO(most_of_an_address_space_limit_is_usable) {
    set_limit(RLIMIT_AS);
    restart_at("use_most_of_the_limit");
}

SCENARIO(most_of_a_data_limit_is_usable) {
    set_limit(RLIMIT_DATA);
    restart_at("use_most_of_the_limit");
}

static void reserve_and_free(size_t total_size, size_t block_size) {
    static void *blocks[16384];
    REQUIRE(total_size / block_size <= COUNT_OF(blocks));
    for (size_t index = 0; index < total_size / block_size; index++) {
        blocks[index] = malloc(block_size);
        REQUIRE(blocks[index] != NULL);
    }
    for (size_t index = 0; index < total_size / block_size; index++) {
        free(blocks[index]);
    }
}

SCENARIO(a_limit_lowered_below_the_earlier_peak_is_still_usable) {
    reserve_and_free(2 * LIMIT, 40000);
    reserve_and_free(2 * LIMIT, MIB);
    set_limit(RLIMIT_AS);
    require_most_of_the_limit_is_usable();
}

SCENARIO(the_program_can_map_what_a_freed_block_held) {
    set_limit(RLIMIT_AS);
    reserve_and_free(200 * MIB, 200 * MIB);
    REQUIRE(mmap(NULL, 200 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

// There is no room for the old and the new block together.
SCENARIO(realloc_grows_a_block_past_half_of_the_limit) {
    set_limit(RLIMIT_AS);
    void *block = malloc(150 * MIB);
    REQUIRE(block != NULL);
    write_pattern(block, MIB);
    block = realloc(block, 200 * MIB);
    REQUIRE(block != NULL && holds_pattern(block, MIB));
    REQUIRE(realloc(opaque_pointer(block), 300 * MIB) == NULL && errno == ENOMEM);
    REQUIRE(holds_pattern(block, MIB));
    free(block);
}

static pthread_barrier_t all_allocated;

static void *allocate_and_wait(void *unused) {
    void *blocks[] = {patterned_block(24), patterned_block(500), patterned_block(5000)};
    pthread_barrier_wait(&all_allocated);
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        free(blocks[index]);
    }
    return unused;
}

// Not a promise of glibc's, whose arenas take 64 MiB each and may leave no room for a stack.
MOAT_SCENARIO(a_hundred_threads_fit_under_the_limit) {
    pthread_t threads[100];
    set_limit(RLIMIT_AS);
    REQUIRE(pthread_barrier_init(&all_allocated, NULL, COUNT_OF(threads)) == 0);
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        threads[index] = start_thread(allocate_and_wait, NULL);
    }
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        join_thread(threads[index]);
    }
}

SCENARIO(the_commit_charge_follows_the_heap) {
    free(patterned_block(100));
    REQUIRE_AT_MOST(accountable_bytes(), 4 * MIB);
    struct batch batch = allocate_batch(64 * MIB, 1000);
    size_t charged = accountable_bytes();
    REQUIRE_BETWEEN(charged, 64 * MIB, 96 * MIB);
    reserve_and_free(GIB, GIB);
    REQUIRE_AT_MOST(accountable_bytes(), charged + 8 * MIB);
    free_batch(batch);
}
