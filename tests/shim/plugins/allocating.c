#include "allocating.h"

#include <malloc.h>
#include <stdlib.h>

static void (*volatile stored_free)(void *) = free;
static void *constructor_block;

__attribute__((constructor)) static void allocate_while_loading(void) {
    constructor_block = malloc(CONSTRUCTOR_BLOCK_SIZE);
}

void *plugin_block_from_constructor(void) {
    return constructor_block;
}

void *plugin_malloc(size_t size) {
    return malloc(size);
}

void *plugin_calloc(size_t size) {
    return calloc(1, size);
}

void *plugin_aligned_alloc(size_t alignment, size_t size) {
    return aligned_alloc(alignment, size);
}

void *plugin_realloc(void *block, size_t size) {
    return realloc(block, size);
}

size_t plugin_usable_size(void *block) {
    return malloc_usable_size(block);
}

void plugin_free(void *block) {
    free(block);
}

void plugin_free_through_stored_pointer(void *block) {
    stored_free(block);
}
