// Which slabs a thread's blocks come from, and when its empty slabs go back.
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/probes.h"

enum { UNIT = 64 * 1024, SIZE = 3000, OTHER_SIZE = 5000, THREADS = 40 };

static uintptr_t unit_of(const void *address) {
    return (uintptr_t)address / UNIT;
}

static unsigned char *few[15]; // too few to fill a slab, or to earn a bin

static void *free_the_few(void *unused) {
    free(filled_block(1, 1)); // a thread that only frees would use the shared cache
    for (size_t index = 0; index < COUNT_OF(few); index++) {
        free(few[index]);
    }
    return unused;
}

// The thread's end sends every slot home.
static void empty_a_slab(void) {
    set_options("sample=off");
    for (size_t index = 0; index < COUNT_OF(few); index++) {
        few[index] = filled_block(SIZE, 1);
    }
    run_on_thread(free_the_few, NULL);
}

MOAT_SCENARIO(a_slab_that_never_filled_is_kept_for_its_class) {
    empty_a_slab();
    REQUIRE(unit_of(filled_block(OTHER_SIZE, 1)) != unit_of(few[0]));
    REQUIRE_EQUAL(unit_of(filled_block(SIZE, 1)), unit_of(few[0]));
}

static size_t resident_pages_of(uintptr_t unit) {
    unsigned char pages[UNIT / 4096] = {0};
    size_t count = 0;
    mincore((void *)(unit * UNIT), UNIT, pages); // it fails if they are unmapped
    for (size_t index = 0; index < COUNT_OF(pages); index++) {
        count += pages[index] & 1;
    }
    return count;
}

MOAT_SCENARIO(a_kept_slab_goes_back_on_request) {
    empty_a_slab();
    REQUIRE_AT_LEAST(resident_pages_of(unit_of(few[0])) * page_size(), COUNT_OF(few) * SIZE);
    REQUIRE_EQUAL(malloc_trim(0), 1);
    REQUIRE_EQUAL(resident_pages_of(unit_of(few[0])), 0);
}

// Takes 32 slots, as many as a class may without a bin, in each of eight classes.
static void use_many_classes(void) {
    for (size_t size = 1100; size < 2100; size += 128) {
        for (size_t time = 0; time < 32; time++) {
            free(filled_block(size, 1));
        }
    }
}

static void *become_busy(void *common) {
    REQUIRE_EQUAL(unit_of(filled_block(SIZE, 1)), unit_of(common));
    use_many_classes();
    REQUIRE(unit_of(filled_block(SIZE, 1)) != unit_of(common));
    return NULL;
}

MOAT_SCENARIO(a_busy_thread_stops_using_the_common_arena) {
    set_options("sample=off");
    run_on_thread(become_busy, filled_block(SIZE, 1));
}

static pthread_barrier_t together;

// Half fills a slab in each of many classes, frees it all, and waits until all threads have.
static void *use_slabs(void *unused) {
    static __thread void *blocks[UNIT / 2 / 256];
    use_many_classes();
    for (size_t size = 256; size < 8 * KIB; size += size / 8) {
        size_t count = UNIT / 2 / size;
        for (size_t index = 0; index < count; index++) {
            blocks[index] = filled_block(size, 1);
        }
        while (count != 0) {
            free(blocks[--count]);
        }
    }
    pthread_barrier_wait(&together);
    return unused;
}

MOAT_SCENARIO(kept_slabs_go_back_when_their_threads_end) {
    size_t before = resident_bytes();
    pthread_barrier_init(&together, NULL, THREADS);
    run_on_threads(use_slabs, THREADS);
    REQUIRE_AT_MOST(resident_bytes(), before + 16 * MIB);
}

MOAT_SCENARIO(a_kept_slab_is_given_up_when_memory_is_short) {
    empty_a_slab();
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes(), RLIM_INFINITY}) == 0);
    REQUIRE(opaque_pointer(malloc(64 * MIB)) == NULL);
    REQUIRE_EQUAL(moat_room(few[0]), SIZE_MAX); // it is no longer in the heap
}
