#include "reclaim/owned.h"

#include "heap/lookup.h"
#include "moat.h"

void *owned_allocate(size_t size) {
    return moat_heap_alloc(NULL, size, 0);
}

// Not through free, which the program may have replaced.
void owned_free(void *block) {
    moat_free_sized(block, block_at(block).size);
}

bool owned_is_live(const void *block, size_t size) {
    struct block found = block_at(block);
    return is_start_of_live(found, block) && found.size >= size;
}
