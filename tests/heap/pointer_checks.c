// free and realloc check any pointer. The check cannot be turned off, so glibc shows the harm.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/probes.h"

static const char DOUBLE[] = "moat: double-free blocked: ";
static const char INVALID[] = "moat: invalid-free blocked: ";

static void *free_it(void *pointer) {
    free(pointer);
    return NULL;
}

// By free, by realloc, and by a thread that has never allocated.
static void require_refused(void *pointer, const char *report) {
    expect_report(report);
    free(opaque_pointer(pointer));
    expect_report(report);
    REQUIRE(realloc(opaque_pointer(pointer), 50) == NULL);
    expect_report(report);
    run_on_thread(free_it, pointer);
}

MOAT_SCENARIO(a_second_free_is_ignored) {
    run_on_thread(free_it, NULL); // so that later threads allocate nothing
    FOR_EACH_KIND_OF_SIZE() {
        require_refused(freed(malloc(size)), DOUBLE);
    }
}

MOAT_SCENARIO(a_second_free_is_seen_after_the_slab_is_gone) {
    struct batch batch = allocate_batch(MIB, 100);
    void *middle = batch.blocks[batch.count / 2];
    free_batch(batch);
    expect_report(DOUBLE);
    free(middle);
}

MOAT_SCENARIO(a_free_on_another_thread_counts) {
    FOR_EACH_KIND_OF_SIZE() {
        void *block = malloc(size);
        run_on_thread(free_it, block);
        expect_report(DOUBLE);
        free(block);
    }
}

MOAT_SCENARIO(interior_and_misaligned_pointers_leave_the_block_alone) {
    FOR_EACH_KIND_OF_SIZE() {
        unsigned char *block = filled_block(size, 7);
        require_refused(block + 1, INVALID);
        require_refused(block + size, INVALID);
        if (size > 32) {
            require_refused(block + size / 32 * 16, INVALID);
        }
        REQUIRE(moat_freeable(block) && holds_only(block, size, 7));
        free(block);
    }
}

MOAT_SCENARIO(pointers_outside_the_heap_are_not_touched) {
    static _Alignas(16) char global[64];
    _Alignas(16) char local[64] = {0};
    char *inaccessible = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *const pointers[] = {global + 16, local + 16,          inaccessible + 4096,
                              (void *)16,  (void *)0xDEADBEEF0, (void *)-16};
    for (size_t index = 0; index < COUNT_OF(pointers); index++) {
        require_refused(pointers[index], INVALID);
    }
    require_refused((void *)0xE5E5E5E5E5E5E5E5, "moat: use-after-free blocked: ");
    REQUIRE(holds_only(global, sizeof global, 0) && holds_only(local, sizeof local, 0));
}

MOAT_SCENARIO(no_address_near_the_heap_passes_for_a_block) {
    enum { COUNT = 300 };
    uint64_t random = 1;
    unsigned char *blocks[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        blocks[index] = filled_block((size_t)1 << next_random(&random) % 19, 7);
    }
    for (size_t time = 0; time < 3000; time++) {
        size_t reach = (size_t)1 << next_random(&random) % 28;
        unsigned char *wild = blocks[time % COUNT] + (next_random(&random) % reach - reach / 2) * 8;
        bool is_block = false;
        for (size_t index = 0; index < COUNT; index++) {
            is_block |= wild == blocks[index];
        }
        if (!is_block) {
            expect_report("moat: ");
            free(wild);
        }
    }
    for (size_t index = 0; index < COUNT; index++) {
        REQUIRE(holds_only(blocks[index], moat_room(blocks[index]), 7));
        free(blocks[index]);
    }
}

// Whether one block comes out of malloc twice.
static bool has_two_owners(void) {
    enum { COUNT = 500 };
    void *blocks[COUNT];
    bool shared = false;
    for (size_t index = 0; index < COUNT; index++) {
        blocks[index] = opaque_pointer(malloc(48));
        for (size_t earlier = 0; earlier < index; earlier++) {
            shared |= blocks[earlier] == blocks[index];
        }
    }
    return shared;
}

static void free_twice_after_a_stale_write(void) {
    unsigned char *stale = freed(malloc(48));
    fill_directly(stale + 8, 0, 8); // where glibc notes that a block is free
    free(stale);
    _exit(has_two_owners());
}

SCENARIO(a_double_free_gives_a_block_two_owners_only_on_glibc) {
    if (on_moat()) {
        expect_report(DOUBLE);
    }
    REQUIRE_EQUAL(run_in_child(free_twice_after_a_stale_write), !on_moat());
}

static void free_a_forged_block(void) {
    static _Alignas(16) size_t forged[16] = {0, 0x41};
    free(opaque_pointer(&forged[2]));
    _exit(opaque_pointer(malloc(48)) == &forged[2]);
}

SCENARIO(a_forged_block_is_handed_out_only_on_glibc) {
    if (on_moat()) {
        expect_report(INVALID);
    }
    REQUIRE_EQUAL(run_in_child(free_a_forged_block), !on_moat());
}

static void steer_malloc_with_a_stale_write(void) {
    static _Alignas(16) char target[64];
    void *first = malloc(48);
    void *second = malloc(48);
    free(first);
    uintptr_t *stale = (uintptr_t *)freed(second);
    *stale = (uintptr_t)target ^ (uintptr_t)stale >> 12; // a link, as glibc encodes it
    bool steered = false;
    for (int time = 0; time < 500; time++) {
        steered |= opaque_pointer(malloc(48)) == target;
    }
    _exit(steered);
}

SCENARIO(a_write_after_free_steers_malloc_only_on_glibc) {
    REQUIRE_EQUAL(run_in_child(steer_malloc_with_a_stale_write), !on_moat());
}

enum { RACES = 3000 };
static void *contested[RACES];
static unsigned arrivals;

static void *race_to_free(void *unused) {
    for (unsigned index = 0; index < RACES; index++) {
        __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
        for (int spin = 0; __atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < 2 * (index + 1); spin++) {
            if (spin > 2000) {
                sched_yield();
            }
        }
        free(contested[index]);
    }
    return unused;
}

MOAT_SCENARIO(strict_lets_one_of_two_simultaneous_frees_win) {
    set_options("preset=strict,trim=off");
    for (size_t index = 0; index < RACES; index++) {
        contested[index] = malloc(index % 50 == 0 ? 200 * KIB : 64);
        expect_report(DOUBLE);
    }
    pthread_t rival = start_thread(race_to_free, NULL);
    race_to_free(NULL);
    join_thread(rival);
}
