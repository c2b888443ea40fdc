// A C plugin that reaches the allocator in each way that a relocation can.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void *plugin_malloc(size_t size);
void *plugin_calloc(size_t size);
void *plugin_aligned_alloc(size_t alignment, size_t size);
void *plugin_realloc(void *block, size_t size);
size_t plugin_usable_size(void *block);
void plugin_free(void *block);
void plugin_free_through_stored_pointer(void *block);

// Allocated before dlopen returned.
enum { CONSTRUCTOR_BLOCK_SIZE = 72 };
void *plugin_block_from_constructor(void);

#ifdef __cplusplus
}
#endif
