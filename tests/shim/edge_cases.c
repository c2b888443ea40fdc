// Zero sizes, impossible sizes, odd alignments and errno.
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/group.h"

#define assert_fails_with(error, call)  \
    do {                                \
        errno = 0;                      \
        assert_null(call);              \
        assert_int_equal(errno, error); \
    } while (0)

// Some are too large for any object, some wrap when rounded up, and some merely cannot be mapped.
static const size_t impossible_sizes[] = {
    (size_t)1 << 60,         PTRDIFF_MAX - 4096, PTRDIFF_MAX,
    (size_t)PTRDIFF_MAX + 1, SIZE_MAX - 2 * MIB, SIZE_MAX - 65535,
    SIZE_MAX - 4095,         SIZE_MAX - 15,      SIZE_MAX,
};

// No call sets this value, so it shows whether errno was left alone.
enum { UNTOUCHED_ERRNO = 12345 };

TEST(a_size_of_zero_gives_a_distinct_block) {
    void *aligned = NULL;
    assert_int_equal(posix_memalign(&aligned, 64, 0), 0);
    void *blocks[] = {malloc(0),
                      malloc(0),
                      calloc(0, 8),
                      calloc(8, 0),
                      realloc(NULL, 0),
                      reallocarray(NULL, 0, 8),
                      memalign(64, 0),
                      aligned_alloc(64, 0),
                      valloc(0),
                      pvalloc(0),
                      calloc(0, opaque_size(SIZE_MAX)),
                      aligned};
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        assert_true(is_aligned(blocks[index], 16));
        for (size_t earlier = 0; earlier < index; earlier++) {
            assert_ptr_not_equal(blocks[index], blocks[earlier]);
        }
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        void *grown = realloc(blocks[index], 40);
        require_live_block(grown, 40);
        free(grown);
    }
}

TEST(realloc_to_zero_frees_and_gives_null) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        void *block = patterned_block(sample_sizes[index]);
        assert_null(realloc(opaque_pointer(block), 0));
        require_freed(block);
        block = patterned_block(sample_sizes[index]);
        assert_null(reallocarray(opaque_pointer(block), 0, 8));
        require_freed(block);
    }
}

TEST(impossible_sizes_fail_with_enomem) {
    for (size_t index = 0; index < COUNT_OF(impossible_sizes); index++) {
        size_t size = opaque_size(impossible_sizes[index]);
        assert_fails_with(ENOMEM, malloc(size));
        assert_fails_with(ENOMEM, calloc(1, size));
        assert_fails_with(ENOMEM, realloc(NULL, size));
        assert_fails_with(ENOMEM, memalign(4 * MIB, size));
        assert_fails_with(ENOMEM, aligned_alloc(64, size));
        assert_fails_with(ENOMEM, valloc(size));
        assert_fails_with(ENOMEM, pvalloc(size));
        void *untouched = &size;
        assert_int_equal(posix_memalign(&untouched, 64, size), ENOMEM);
        assert_ptr_equal(untouched, &size);
    }
}

TEST(a_product_that_overflows_fails_with_enomem) {
    // The products wrap to 0, 2, 1 and 16.
    const size_t factors[][2] = {
        {4 * GIB, 4 * GIB}, {SIZE_MAX / 2 + 2, 2}, {SIZE_MAX, SIZE_MAX}, {16, SIZE_MAX / 16 + 2}};
    void *block = patterned_block(100);
    for (size_t index = 0; index < COUNT_OF(factors); index++) {
        size_t count = opaque_size(factors[index][0]);
        assert_fails_with(ENOMEM, calloc(count, factors[index][1]));
        assert_fails_with(ENOMEM, reallocarray(opaque_pointer(block), count, factors[index][1]));
    }
    assert_true(holds_pattern(block, 100));
    require_live_block(block, 100);
    free(block);
}

TEST(a_failed_realloc_keeps_the_block) {
    for (size_t index = 0; index <= SAMPLE_SIZE_COUNT; index++) {
        size_t size = index < SAMPLE_SIZE_COUNT ? sample_sizes[index] : 33 * MIB;
        void *block = patterned_block(size);
        for (size_t attempt = 0; attempt < COUNT_OF(impossible_sizes); attempt++) {
            size_t impossible = opaque_size(impossible_sizes[attempt]);
            assert_fails_with(ENOMEM, realloc(opaque_pointer(block), impossible));
        }
        assert_true(holds_pattern(block, size));
        require_live_block(block, size);
        free(block);
    }
}

static void assert_rounds_alignment_up(void *(*allocate)(size_t, size_t)) {
    const size_t asked_and_given[][2] = {{0, 16}, {3, 16}, {24, 32}, {100, 128}, {4097, 8192}};
    for (size_t index = 0; index < COUNT_OF(asked_and_given); index++) {
        void *blocks[16]; // several, so that none is aligned by luck alone
        for (size_t held = 0; held < COUNT_OF(blocks); held++) {
            blocks[held] = allocate(asked_and_given[index][0], 40);
            assert_true(is_aligned(blocks[held], asked_and_given[index][1]));
            require_live_block(blocks[held], 40);
        }
        for (size_t held = 0; held < COUNT_OF(blocks); held++) {
            free(blocks[held]);
        }
    }
}

TEST(memalign_rounds_an_odd_alignment_up) {
    assert_rounds_alignment_up(memalign);
}

TEST(aligned_alloc_treats_an_odd_alignment_as_the_installed_glibc_does) {
    if (strverscmp(gnu_get_libc_version(), "2.38") < 0) {
        assert_rounds_alignment_up(aligned_alloc);
    } else {
        assert_fails_with(EINVAL, aligned_alloc(opaque_size(0), 48));
        assert_fails_with(EINVAL, aligned_alloc(opaque_size(24), 48));
    }
}

TEST(posix_memalign_refuses_an_odd_alignment) {
    const size_t alignments[] = {0, 1, 2, 4, 12, 24, 4097, SIZE_MAX};
    for (size_t index = 0; index < COUNT_OF(alignments); index++) {
        void *untouched = &index;
        assert_int_equal(posix_memalign(&untouched, alignments[index], 40), EINVAL);
        assert_ptr_equal(untouched, &index);
    }
}

TEST(impossible_alignments_fail) {
    void *block = NULL;
    assert_fails_with(EINVAL, memalign(opaque_size(SIZE_MAX), 40));
    assert_fails_with(EINVAL, memalign(opaque_size(SIZE_MAX / 2 + 2), 40));
    assert_fails_with(ENOMEM, memalign(opaque_size(SIZE_MAX / 2 + 1), 40));
    assert_fails_with(ENOMEM, memalign(opaque_size((size_t)1 << 60), 40));
    assert_int_equal(posix_memalign(&block, (size_t)1 << 60, 40), ENOMEM);
}

static void assert_free_keeps_errno(void *block) {
    errno = UNTOUCHED_ERRNO;
    free(block);
    assert_int_equal(errno, UNTOUCHED_ERRNO);
}

TEST(free_keeps_errno) {
    assert_free_keeps_errno(NULL);
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        assert_free_keeps_errno(patterned_block(sample_sizes[index]));
    }
}

// The kernel refuses to discard locked pages, so giving this memory back sets errno inside free.
TEST(free_keeps_errno_when_the_kernel_refuses_to_take_memory_back) {
    const size_t sizes[] = {1000, 100 * KIB, 2 * MIB};
    for (size_t which = 0; which < COUNT_OF(sizes); which++) {
        struct batch batch = allocate_batch(32 * MIB, sizes[which]);
        for (size_t index = 0; index < batch.count; index++) {
            if (index % (batch.count / 8) == 0) {
                assert_int_equal(mlock(batch.blocks[index], 1), 0);
            }
            assert_free_keeps_errno(batch.blocks[index]);
            batch.blocks[index] = NULL;
        }
        free_batch(batch);
        assert_int_equal(munlockall(), 0);
    }
}

TEST(free_keeps_errno_when_it_reports) {
    void *block = malloc(40);
    free(opaque_pointer(block));
    expect_report("moat: double-free blocked:");
    assert_free_keeps_errno(block);
}

int main(void) {
    const struct CMUnitTest as_on_glibc[] = {
        cmocka_unit_test(a_size_of_zero_gives_a_distinct_block),
        cmocka_unit_test(realloc_to_zero_frees_and_gives_null),
        cmocka_unit_test(impossible_sizes_fail_with_enomem),
        cmocka_unit_test(a_product_that_overflows_fails_with_enomem),
        cmocka_unit_test(a_failed_realloc_keeps_the_block),
        cmocka_unit_test(memalign_rounds_an_odd_alignment_up),
        cmocka_unit_test(aligned_alloc_treats_an_odd_alignment_as_the_installed_glibc_does),
        cmocka_unit_test(posix_memalign_refuses_an_odd_alignment),
        cmocka_unit_test(impossible_alignments_fail),
        cmocka_unit_test(free_keeps_errno),
        cmocka_unit_test(free_keeps_errno_when_the_kernel_refuses_to_take_memory_back),
    };
    const struct CMUnitTest on_moat_alone[] = {
        cmocka_unit_test(free_keeps_errno_when_it_reports),
    };
    return RUN_GROUPS(as_on_glibc, on_moat_alone);
}
