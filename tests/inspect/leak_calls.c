// The functions of moat.h that trace, walk, print and free leaks, and find pointers.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hiding.h"

static struct {
    size_t count;
    moat_leak leaks[16];
    const void *calls[16];
} seen;

static void remember(const moat_leak *leak, void *unused) {
    (void)unused;
    REQUIRE(seen.count < COUNT_OF(seen.leaks));
    seen.calls[seen.count] = leak->depth != 0 ? leak->frames[0] : NULL;
    seen.leaks[seen.count] = *leak;
    seen.leaks[seen.count++].block = (void *)hide(leak->block);
}

static long walk(moat_heap *heap, const moat_stretch *stretch) {
    seen.count = 0;
    scrub();
    return moat_leaks_walk(heap, stretch, remember, NULL);
}

static __attribute__((noinline)) void leak_three(void) {
    REQUIRE(malloc(900) != NULL);
    REQUIRE(calloc(3, 20) != NULL);
    REQUIRE(aligned_alloc(64, 128) != NULL);
}

static void require_leak(size_t index, const char *function, size_t size, size_t argument) {
    const moat_leak *leak = &seen.leaks[index];
    REQUIRE(strcmp(leak->function, function) == 0);
    REQUIRE(leak->size == size && leak->argument == argument);
    REQUIRE_AT_MOST((uintptr_t)seen.calls[index] - (uintptr_t)leak_three, 512);
}

MOAT_SCENARIO(a_stretch_has_its_own_leaks_in_order) {
    hidden_block(11);
    moat_stretch outer = moat_trace_begin();
    hidden_block(22);
    moat_stretch inner = moat_trace_begin();
    leak_three();
    REQUIRE_EQUAL(walk(NULL, &inner), 3);
    moat_trace_end(&inner);
    hidden_block(33);
    moat_trace_end(&outer);
    hidden_block(44);

    REQUIRE_EQUAL(walk(NULL, &inner), 3);
    require_leak(0, "malloc", 900, 0);
    require_leak(1, "calloc", 60, 3);
    require_leak(2, "aligned_alloc", 128, 64);
    REQUIRE(walk(NULL, &outer) == 5 && seen.leaks[0].size == 22 && seen.leaks[4].size == 33);
    REQUIRE_EQUAL(walk(NULL, NULL), 7);
    REQUIRE(seen.leaks[0].function == NULL && seen.leaks[1].depth == 0);
}

MOAT_SCENARIO(a_leaky_library_is_contained_in_its_heap) {
    static void *in_use;
    moat_heap *heap = moat_heap_create("library", "trace=alloc");
    hidden outside = hidden_block(40);
    moat_heap_use(heap);
    leak_three();
    hidden large = hidden_block(MIB);
    in_use = patterned_block(100);
    moat_heap_use(NULL);

    REQUIRE_EQUAL(walk(heap, NULL), 4);
    require_leak(0, "malloc", 900, 0);
    scrub();
    REQUIRE_EQUAL(moat_leaks_free(heap, NULL), 4);
    REQUIRE_EQUAL(walk(heap, NULL), 0);
    require_freed(reveal(large));
    REQUIRE(holds_pattern(in_use, 100) && moat_freeable(in_use) && moat_freeable(reveal(outside)));

    REQUIRE(moat_heap_protect(heap, MOAT_READ_ONLY) == 0);
    REQUIRE(moat_leaks_free(heap, NULL) == -1 && errno == EACCES);
    REQUIRE(moat_heap_destroy(heap) == 0);
    REQUIRE(walk(heap, NULL) == -1 && errno == EINVAL);
}

static size_t count_in(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++) {
        count++;
    }
    return count;
}

MOAT_SCENARIO(the_printed_list_is_whole) {
    enum { TIMES = 4000 }; // more than one batch of text
    hidden_block(1);
    moat_stretch stretch = moat_trace_begin();
    for (int time = 0; time < TIMES; time++) {
        leak_three();
    }
    moat_trace_end(&stretch);
    int file = memfd_create("leaks", 0);
    scrub();
    REQUIRE_EQUAL(moat_leaks_print(NULL, NULL, file), 3 * TIMES + 1);
    REQUIRE(write(file, "", 1) == 1);
    const char *text = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_SHARED, file, 0);
    REQUIRE(strncmp(text, "moat: direct leak: 1 byte at 0x", 31) == 0);
    REQUIRE_EQUAL(count_in(text, ", with no stack\n"), 1);
    REQUIRE_EQUAL(count_in(text, ", from calloc(3, 20)\n  at leak_three ("), TIMES);
    REQUIRE_EQUAL(count_in(text, ", from aligned_alloc(128, alignment 64)\n"), TIMES);
    REQUIRE(moat_leaks_print(NULL, NULL, -1) == -1 && errno == EBADF);
}

static struct {
    size_t count;
    moat_pointer found[8];
} pointers;

// The caller's copies are on its stack.
static void remember_pointer(const moat_pointer *pointer, void *unused) {
    (void)unused;
    if (pointer->place != MOAT_IN_STACK) {
        REQUIRE(pointers.count < COUNT_OF(pointers.found));
        pointers.found[pointers.count++] = *pointer;
    }
}

static const moat_pointer *pointer_at(const void *address) {
    for (size_t index = 0; index < pointers.count; index++) {
        if (pointers.found[index].address == address) {
            return &pointers.found[index];
        }
    }
    fail_at(__FILE__, __LINE__, "the pointer was not found");
}

MOAT_SCENARIO(it_says_what_points_to_a_block) {
    static void *global;
    void **holder = calloc(4, sizeof *holder);
    void *mapped = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    hidden block = hidden_block(100);
    hidden_store(&global, block, 0);
    hidden_store(&holder[2], block, 30);
    hidden_store(mapped, block, 100);

    REQUIRE(moat_pointers_to((char *)reveal(block) + 5, remember_pointer, NULL) >= 3);
    REQUIRE_EQUAL(pointers.count, 3);
    REQUIRE(pointer_at(&global)->place == MOAT_IN_GLOBAL && pointer_at(&global)->offset == 0);
    REQUIRE(pointer_at(&holder[2])->holder == holder && pointer_at(&holder[2])->offset == 30);
    REQUIRE(pointer_at(mapped)->place == MOAT_IN_MAPPING && pointer_at(mapped)->offset == 100);
    hidden_free(block);
    REQUIRE(moat_pointers_to(global, NULL, NULL) == -1 && errno == EINVAL);
    REQUIRE(moat_pointers_to(&global, NULL, NULL) == -1 && errno == EINVAL);
}

static void count_pointers(const moat_leak *leak, void *count) {
    pointers.count = 0;
    REQUIRE(moat_pointers_to(leak->block, remember_pointer, NULL) >= 0);
    *(size_t *)count += pointers.count;
    explicit_bzero(&pointers, sizeof pointers); // the holder's address is a pointer too
}

MOAT_SCENARIO(a_visitor_may_scan_and_does_not_find_the_list) {
    hidden_link(hidden_block(40), 0, hidden_block(40));
    size_t count = 0;
    scrub();
    REQUIRE_EQUAL(moat_leaks_walk(NULL, NULL, count_pointers, &count), 2);
    REQUIRE_EQUAL(count, 1);
}
