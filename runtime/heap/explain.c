#include "heap/explain.h"

#include "heap/lookup.h"

struct subject explain_block(const void *address, size_t bytes) {
    (void)bytes;
    struct block block = block_at(address);
    return (struct subject){.start = block.start,
                            .size = block.status == BLOCK_LIVE ? block.size : SIZE_UNKNOWN,
                            .is_freed = block.status == BLOCK_FREED || block.status == BLOCK_UNUSED,
                            .on_error = setting(OPTION_ON_ERROR)};
}

enum place explain_place(const void *address) {
    return block_at(address).status == BLOCK_FOREIGN ? PLACE_FOREIGN : PLACE_ORDINARY;
}
