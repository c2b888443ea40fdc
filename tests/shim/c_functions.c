// Every C allocation function on ordinary requests.
#include <malloc.h>
#include <stdlib.h>

#include "support/group.h"

// C23; glibc 2.36 has neither.
__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size);

// glibc keeps cfree for old binaries only, so it is named here as they name it.
void old_cfree(void *block);
#ifdef __x86_64__
__asm__(".symver old_cfree, cfree@GLIBC_2.2.5");
#else
__asm__(".symver old_cfree, cfree@GLIBC_2.17");
#endif

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
void __libc_free(void *block);

static void use_and_release(void *block, size_t size, size_t alignment, void (*release)(void *)) {
    assert_true(is_aligned(block, alignment));
    require_live_block(block, size);
    release(block);
    require_freed(block);
}

static size_t whole_pages(size_t size) {
    return (size + page_size() - 1) / page_size() * page_size();
}

TEST(malloc_gives_separate_writable_blocks) {
    void *blocks[SAMPLE_SIZE_COUNT];
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        blocks[index] = malloc(sample_sizes[index]);
        require_live_block(blocks[index], sample_sizes[index]);
    }
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        assert_true(holds_pattern(blocks[index], sample_sizes[index]));
        free(blocks[index]);
    }
}

TEST(calloc_zeroes_memory_that_was_used_before) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        for (size_t round = 0; round < (size < 64 * KIB ? 600 : 8); round++) {
            void *block = calloc(size, 1);
            assert_true(holds_only(block, size, 0));
            use_and_release(block, size, 16, free);
        }
    }
}

TEST(realloc_keeps_the_contents_between_any_two_sizes) {
    for (size_t from = 0; from < SAMPLE_SIZE_COUNT; from++) {
        for (size_t to = 0; to < SAMPLE_SIZE_COUNT; to++) {
            void *block = realloc(patterned_block(sample_sizes[from]), sample_sizes[to]);
            assert_true(holds_pattern(block, sample_sizes[from < to ? from : to]));
            use_and_release(block, sample_sizes[to], 16, free);
        }
    }
}

TEST(realloc_accepts_an_aligned_block) {
    for (size_t alignment = 32; alignment <= MIB; alignment *= 8) {
        void *block = memalign(alignment, 100);
        require_live_block(block, 100);
        block = realloc(block, 5000);
        assert_true(holds_pattern(block, 100));
        use_and_release(block, 5000, 16, free);
    }
}

TEST(reallocarray_multiplies_and_keeps_the_contents) {
    void *block = reallocarray(NULL, 10, 12);
    require_live_block(block, 120);
    block = reallocarray(block, 1000, 12);
    assert_true(holds_pattern(block, 120));
    use_and_release(block, 12000, 16, free);
}

TEST(every_power_of_two_is_served_as_an_alignment) {
    for (size_t alignment = sizeof(void *); alignment <= 8 * MIB; alignment *= 2) {
        for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index += 2) {
            size_t size = sample_sizes[index];
            void *block = NULL;
            assert_int_equal(posix_memalign(&block, alignment, size), 0);
            use_and_release(aligned_alloc(alignment, size), size, alignment, free);
            use_and_release(memalign(alignment, size), size, alignment, free);
            use_and_release(block, size, alignment, free);
        }
    }
}

TEST(valloc_aligns_to_a_page_and_pvalloc_also_fills_it) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        use_and_release(valloc(size), size, page_size(), free);
        use_and_release(pvalloc(size), whole_pages(size), page_size(), free);
    }
}

TEST(cfree_frees) {
    use_and_release(malloc(100), 100, 16, old_cfree);
}

TEST(the_libc_aliases_share_the_heap) {
    use_and_release(__libc_malloc(100), 100, 16, free);
    use_and_release(__libc_calloc(10, 10), 100, 16, free);
    use_and_release(__libc_realloc(malloc(10), 100), 100, 16, free);
    use_and_release(__libc_memalign(256, 100), 100, 256, free);
    use_and_release(__libc_valloc(100), 100, page_size(), free);
    use_and_release(__libc_pvalloc(100), page_size(), page_size(), free);
    use_and_release(malloc(100), 100, 16, __libc_free);
}

TEST(all_of_the_usable_size_is_writable_and_survives_realloc) {
    assert_int_equal(malloc_usable_size(NULL), 0);
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        void *block = malloc(sample_sizes[index]);
        size_t usable = malloc_usable_size(block);
        write_pattern(opaque_pointer(block), usable);
        block = realloc(block, 2 * usable);
        assert_true(holds_pattern(block, usable));
        free(block);
    }
}

TEST(the_usable_size_is_the_requested_size) {
    void *resized = NULL;
    for (size_t size = 1; size < 4 * MIB; size += size < 5000 ? 1 : size / 37) {
        void *block = malloc(size);
        void *aligned = memalign(512, size);
        resized = realloc(resized, size);
        assert_int_equal(malloc_usable_size(block), size);
        assert_int_equal(malloc_usable_size(aligned), size);
        assert_int_equal(malloc_usable_size(resized), size);
        free(block);
        free(aligned);
    }
    free(resized);
}

TEST(free_sized_and_free_aligned_sized_free) {
    REQUIRE(free_sized != NULL && free_aligned_sized != NULL);
    free_sized(NULL, 0);
    free_aligned_sized(NULL, 64, 0);
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        void *block = patterned_block(sample_sizes[index]);
        void *aligned = aligned_alloc(64, sample_sizes[index]);
        require_live_block(aligned, sample_sizes[index]);
        free_sized(block, sample_sizes[index]);
        free_aligned_sized(aligned, 64, sample_sizes[index]);
        require_freed(block);
        require_freed(aligned);
    }
}

TEST(blocks_between_guard_pages_are_16_byte_aligned) {
    assert_int_equal(moat_set(NULL, "guard_pages=1"), 0);
    void *blocks[1000];
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        size_t size = sample_sizes[index % (SAMPLE_SIZE_COUNT - 3)] + index;
        blocks[index] = malloc(size);
        require_live_block(blocks[index], size);
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        free(blocks[index]);
    }
}

int main(void) {
    const struct CMUnitTest as_on_glibc[] = {
        cmocka_unit_test(malloc_gives_separate_writable_blocks),
        cmocka_unit_test(calloc_zeroes_memory_that_was_used_before),
        cmocka_unit_test(realloc_keeps_the_contents_between_any_two_sizes),
        cmocka_unit_test(realloc_accepts_an_aligned_block),
        cmocka_unit_test(reallocarray_multiplies_and_keeps_the_contents),
        cmocka_unit_test(every_power_of_two_is_served_as_an_alignment),
        cmocka_unit_test(valloc_aligns_to_a_page_and_pvalloc_also_fills_it),
        cmocka_unit_test(cfree_frees),
        cmocka_unit_test(the_libc_aliases_share_the_heap),
        cmocka_unit_test(all_of_the_usable_size_is_writable_and_survives_realloc),
    };
    const struct CMUnitTest on_moat_alone[] = {
        cmocka_unit_test(the_usable_size_is_the_requested_size),
        cmocka_unit_test(free_sized_and_free_aligned_sized_free),
        cmocka_unit_test(blocks_between_guard_pages_are_16_byte_aligned),
    };
    return RUN_GROUPS(as_on_glibc, on_moat_alone);
}
