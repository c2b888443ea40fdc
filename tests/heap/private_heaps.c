// Private heaps keep their blocks apart, have options of their own, and go without a trace.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "support/probes.h"
#include "support/violations.h"

static moat_heap *new_heap(const char *options) {
    moat_heap *heap = moat_heap_create("test", options);
    REQUIRE(heap != NULL);
    return heap;
}

static unsigned char *filled_in(moat_heap *heap, size_t size, unsigned char byte) {
    moat_heap *before = moat_heap_use(heap);
    unsigned char *block = filled_block(size, byte);
    REQUIRE(moat_heap_use(before) == heap);
    return block;
}

// How many of many blocks from `second` lie on a page where `first` has had one.
static size_t pages_in_common(moat_heap *first, moat_heap *second, size_t size) {
    enum { COUNT = 200 };
    void *blocks[2][COUNT];
    for (size_t side = 0; side < 2; side++) {
        for (size_t index = 0; index < COUNT; index++) {
            blocks[side][index] = moat_heap_alloc(side == 0 ? first : second, size, 0);
        }
        for (size_t index = 0; index < COUNT; index++) {
            free(blocks[side][index]);
        }
    }
    size_t common = 0;
    for (size_t pair = 0; pair < COUNT * COUNT; pair++) {
        common +=
            (uintptr_t)blocks[0][pair / COUNT] >> 12 == (uintptr_t)blocks[1][pair % COUNT] >> 12;
    }
    return common;
}

MOAT_SCENARIO(heaps_share_no_page_even_after_a_free) {
    set_options("quarantine=short");
    moat_heap *first = new_heap(NULL);
    moat_heap *second = new_heap(NULL);
    for (size_t size = 24; size < MIB; size *= 20) {
        REQUIRE_AT_LEAST(pages_in_common(NULL, NULL, size), 1);
        REQUIRE_AT_LEAST(pages_in_common(first, first, size), 1);
        REQUIRE_EQUAL(pages_in_common(first, second, size), 0);
        REQUIRE_EQUAL(pages_in_common(first, NULL, size), 0);
        REQUIRE_EQUAL(pages_in_common(NULL, second, size), 0);
    }
}

MOAT_SCENARIO(destroying_a_heap_ends_its_blocks_alone) {
    FOR_EACH_KIND_OF_SIZE() {
        moat_heap *heap = new_heap(NULL);
        unsigned char *inside = realloc(filled_in(heap, 1, 1), size); // it stays in its heap
        unsigned char *outside = filled_block(1, 2);
        moat_heap_use(heap);
        outside = realloc(outside, size);
        REQUIRE_EQUAL(moat_heap_destroy(heap), EBUSY);
        moat_heap_use(NULL);
        REQUIRE(inside[0] == 1 && moat_room(inside) == size);

        REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
        REQUIRE(!is_readable(inside) && moat_room(inside) == 0 && !moat_freeable(inside));
        REQUIRE(outside[0] == 2 && moat_room(outside) == size);
        REQUIRE_EQUAL(moat_heap_destroy(heap), EINVAL);
        REQUIRE(moat_heap_alloc(heap, 1, 0) == NULL && errno == EINVAL);
        free(outside);
    }
    REQUIRE_EQUAL(moat_heap_destroy(NULL), EINVAL);
}

// A pipe keeps the very page alive, so it shows what the kernel gets back.
static bool page_keeps_secret(moat_heap *heap) {
    unsigned char *secret = filled_in(heap, 40 * MIB, 'S');
    int ends[2];
    char seen[64];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(vmsplice(ends[1], &(struct iovec){secret + MIB, sizeof seen}, 1, 0) == sizeof seen);
    if (heap != NULL) {
        REQUIRE(moat_heap_protect(heap, MOAT_NO_ACCESS) == 0 && moat_heap_destroy(heap) == 0);
    } else {
        free(secret);
    }
    REQUIRE(read(ends[0], seen, sizeof seen) == sizeof seen);
    return !holds_only(seen, sizeof seen, 0);
}

MOAT_SCENARIO(destroying_a_heap_wipes_its_pages) {
    REQUIRE(page_keeps_secret(NULL));
    REQUIRE(!page_keeps_secret(new_heap(NULL)));
}

MOAT_SCENARIO(a_heap_has_its_own_options_and_they_change) {
    set_options("poison=256,zero=off");
    moat_heap *heap = new_heap("zero=both,guard_pages=1");
    unsigned char *block = filled_in(heap, 100, 1);
    REQUIRE_AT_MOST(readable_pages_from(block, 5), 4);
    REQUIRE(holds_only(freed(block), 100, 0));
    REQUIRE(holds_only(freed(filled_block(100, 1)), 100, 0xE5));

    REQUIRE_EQUAL(moat_set(heap, "zero=off"), 0);
    REQUIRE(holds_only(freed(filled_in(heap, 100, 1)), 100, 0xE5));
}

MOAT_SCENARIO(a_heap_has_its_own_policy) {
    watch_violations();
    free(freed(filled_in(new_heap("on_error=abort"), 10, 0)));
    REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_ABORTED);
    free(freed(malloc(10)));
    REQUIRE_VIOLATION("double-free", "free", NULL, MOAT_BLOCKED);
}

MOAT_SCENARIO(bad_arguments_are_named) {
    expect_report("moat: unknown option 'zerro'");
    REQUIRE(moat_heap_create("test", "zerro=both") == NULL && errno == EINVAL);
    expect_report("moat: moat_heap_create: a heap's name");
    REQUIRE(moat_heap_create(NULL, NULL) == NULL && errno == EINVAL);
    moat_heap *heap = new_heap(NULL);
    expect_report("moat: check_libc is an option of the whole process");
    REQUIRE_EQUAL(moat_set(heap, "check_libc=off"), EINVAL);
    REQUIRE(moat_heap_alloc(heap, 1, 24) == NULL && errno == EINVAL);
    REQUIRE(is_aligned(moat_heap_alloc(heap, 1, 8 * MIB), 8 * MIB));
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    expect_report("moat: moat_heap_use: that heap has been destroyed");
    REQUIRE(moat_heap_use(heap) == NULL && moat_heap_use(NULL) == NULL);
}

static void *use_and_end(void *heap) {
    REQUIRE(moat_heap_use(heap) == NULL);
    return filled_block(10, 1);
}

static moat_heap *busy_heap;

static void *destroy_in_child(void *unused) {
    REQUIRE_EQUAL(moat_heap_destroy(busy_heap), EBUSY);
    pid_t child = fork();
    if (child == 0) {
        _exit(moat_heap_destroy(busy_heap));
    }
    REQUIRE_EQUAL(wait_for(child), 0);
    return unused;
}

MOAT_SCENARIO(a_thread_that_has_gone_is_no_user) {
    busy_heap = new_heap(NULL);
    void *block = run_on_thread(use_and_end, busy_heap);
    moat_heap_use(busy_heap);
    run_on_thread(destroy_in_child, NULL);
    moat_heap_use(NULL);
    REQUIRE_EQUAL(moat_heap_destroy(busy_heap), 0);
    REQUIRE(!is_readable(block));
}

MOAT_SCENARIO(what_libc_keeps_for_itself_outlives_the_heap) {
    moat_heap *heap = new_heap(NULL);
    moat_heap_use(heap);
    printf("the first line gives stdout its buffer\n");
    REQUIRE(localtime(&(time_t){0}) != NULL && setenv("KEPT", "yes", 1) == 0);
    moat_heap_use(NULL);
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    printf("and the second uses it\n");
    const char *kept = getenv("KEPT");
    REQUIRE(localtime(&(time_t){0}) != NULL && kept != NULL && strcmp(kept, "yes") == 0);
}

MOAT_SCENARIO(strings_that_libc_makes_for_the_caller_go_with_the_heap) {
    moat_heap *heap = new_heap(NULL);
    moat_heap_use(heap);
    char *strings[] = {strdup("one"), strndup("two", 2), NULL};
    REQUIRE(asprintf(&strings[2], "%d", 3) == 1 && strcmp(strings[2], "3") == 0);
    moat_heap_use(NULL);
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    for (size_t index = 0; index < COUNT_OF(strings); index++) {
        bool has_guard = getenv("TEST_KERNEL") == NULL; // the static library has none
        REQUIRE_EQUAL(moat_freeable(strings[index]), !has_guard);
    }
}

static void enter_and_fault(void *heap) {
    moat_heap_use(heap);
    *(volatile char *)opaque_pointer(NULL) = 0;
}

MOAT_SCENARIO(a_try_that_is_cut_short_leaves_the_heap) {
    set_options("report=none");
    moat_heap *heap = new_heap(NULL);
    REQUIRE_EQUAL(moat_try(enter_and_fault, heap), SIGSEGV);
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
}

static void serve_requests(size_t count) {
    for (size_t request = 0; request < count; request++) {
        moat_heap *heap = new_heap(request % 8 == 0 ? "trace=on,sample=2" : NULL);
        for (size_t size = 8; size < 400 * KIB; size *= 6) {
            moat_handle_of(moat_heap_alloc(heap, size, 0));
        }
        REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    }
}

MOAT_SCENARIO(heaps_that_come_and_go_leave_nothing_behind) {
    serve_requests(600);
    size_t resident = resident_bytes();
    size_t mapped = mapped_bytes();
    size_t mappings = mapping_count();
    serve_requests(3000);
    REQUIRE_AT_MOST(resident_bytes(), resident + 256 * KIB);
    REQUIRE_AT_MOST(mapped_bytes(), mapped + 8 * MIB);
    REQUIRE_AT_MOST(mapping_count(), mappings + 16);
}

MOAT_SCENARIO(a_heap_gives_freed_memory_back) {
    set_options("quarantine=short");
    size_t before = resident_bytes();
    moat_heap_use(new_heap(NULL));
    struct batch batch = allocate_batch(64 * MIB, 1000);
    REQUIRE_AT_LEAST(mallinfo2().uordblks, 64 * MIB);
    free_batch(batch);
    REQUIRE_AT_MOST(resident_bytes(), before + 16 * MIB);
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), before + 2 * MIB);
}

MOAT_SCENARIO(the_last_large_block_goes_back_too) {
    set_options("quarantine=short");
    size_t before = resident_bytes();
    free(filled_in(new_heap(NULL), 24 * MIB, 1));
    REQUIRE_AT_MOST(resident_bytes(), before + 4 * MIB);
}

MOAT_SCENARIO(a_huge_block_is_freed_without_a_touch) {
    moat_heap *heap = new_heap("zero=free,quarantine=off");
    size_t before = resident_bytes();
    unsigned char *block = moat_heap_alloc(heap, 64 * MIB, 0);
    block[MIB] = 1;
    REQUIRE(mprotect(block, 64 * MIB, PROT_NONE) == 0);
    REQUIRE(freed(block)[MIB] == 0);
    REQUIRE_AT_MOST(resident_bytes(), before + 4 * MIB);
}

MOAT_SCENARIO(heaps_leave_room_under_a_limit_on_addresses) {
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){256 * MIB, 256 * MIB}) == 0);
    serve_requests(300);
    REQUIRE_AT_MOST(mapped_bytes(), 64 * MIB);
    moat_heap *heap = new_heap(NULL);
    for (size_t round = 0; round < 3; round++) {
        void *block = moat_heap_alloc(heap, 150 * MIB, 0);
        REQUIRE(block != NULL);
        free(block);
    }
}
