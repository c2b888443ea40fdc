// A program linked to gperftools' tcmalloc that mixes malloc and free with the tc_ functions.
#include <malloc.h>
#include <stdlib.h>

#include "support/support.h"

// Declared here, so that the tests need the library but not its development package.
void *tc_malloc(size_t size);
void *tc_calloc(size_t count, size_t size);
void *tc_realloc(void *block, size_t size);
void *tc_memalign(size_t alignment, size_t size);
int tc_posix_memalign(void **block, size_t alignment, size_t size);
void *tc_valloc(size_t size);
void *tc_pvalloc(size_t size);
size_t tc_malloc_size(void *block);
void tc_free(void *block);
void tc_cfree(void *block);
void tc_free_sized(void *block, size_t size);
void *tc_new(size_t size);
void *tc_newarray(size_t size);
void tc_delete(void *block);
void tc_delete_sized(void *block, size_t size);
void tc_deletearray(void *block);

enum { SIZE = 1000 };

static void use_and_release(void *block, size_t alignment, void (*release)(void *)) {
    REQUIRE(is_aligned(block, alignment));
    require_live_block(block, SIZE);
    REQUIRE_EQUAL(tc_malloc_size(block), malloc_usable_size(block));
    release(block);
    require_freed(block);
}

static void free_with_size(void *block) {
    tc_free_sized(block, SIZE);
}

static void delete_with_size(void *block) {
    tc_delete_sized(block, SIZE);
}

SCENARIO(blocks_from_malloc_go_to_the_tc_functions) {
    use_and_release(malloc(SIZE), 16, tc_free);
    use_and_release(malloc(SIZE), 16, tc_cfree);
    use_and_release(malloc(SIZE), 16, free_with_size);
    void *grown = tc_realloc(patterned_block(10), SIZE);
    REQUIRE(grown != NULL && holds_pattern(grown, 10));
    use_and_release(grown, 16, free);
}

SCENARIO(blocks_from_the_tc_functions_go_to_free) {
    use_and_release(tc_malloc(SIZE), 16, free);
    use_and_release(tc_memalign(256, SIZE), 256, free);
    use_and_release(tc_valloc(SIZE), page_size(), free);
    void *block = tc_calloc(SIZE, 1);
    REQUIRE(block != NULL && holds_only(block, SIZE, 0));
    use_and_release(block, 16, free);
    REQUIRE(tc_posix_memalign(&block, 256, SIZE) == 0);
    use_and_release(block, 256, free);
    block = tc_pvalloc(SIZE);
    require_live_block(block, page_size());
    free(block);
}

SCENARIO(tc_new_and_tc_delete_use_the_same_heap) {
    use_and_release(tc_new(SIZE), 16, tc_delete);
    use_and_release(tc_new(SIZE), 16, delete_with_size);
    use_and_release(tc_newarray(SIZE), 16, tc_deletearray);
}
