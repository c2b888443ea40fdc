// 1 GiB of small and large blocks is freed in random order, and no further call is made. Gives what
// is then resident, and what malloc_trim leaves beyond the size at the start.
//
// usage: all_freed [SCALE]
#define _GNU_SOURCE
#include "resting.h"

#include <malloc.h>
#include <sys/mman.h>

enum { TOTAL_BYTES = 1 << 30, MOST_BLOCKS = 4 << 20, BLOCKS_FOR_A_LARGE_ONE = 2000 };

int main(int count, char **arguments) {
    size_t total = scaled(TOTAL_BYTES, parse_scale(count > 1 ? arguments[1] : NULL));
    Random random = {1};
    uint64_t checksum = block_consume(block_create(&random));
    double at_start = resident_mib();

    size_t list_bytes = MOST_BLOCKS * sizeof(Block *);
    Block **blocks =
        mmap(NULL, list_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (blocks == MAP_FAILED) {
        err(1, "cannot map the list of blocks");
    }
    uint32_t made = 0;
    for (size_t bytes = 0; bytes < total && made < MOST_BLOCKS; made++) {
        size_t size = random_below(&random, BLOCKS_FOR_A_LARGE_ONE) == 0
                          ? random_between(&random, 16 * 1024, 1024 * 1024)
                          : random_small_size(&random);
        uint32_t place = random_below(&random, made + 1); // which shuffles the list as it grows
        blocks[made] = blocks[place];
        blocks[place] = block_fill(malloc(size), size, &random);
        bytes += size;
    }
    checksum += consume_all(blocks, made);
    munmap(blocks, list_bytes);

    rest();
    double rested = resident_mib();
    malloc_trim(0);
    double trimmed = resident_mib();
    write_figure("rested_mib", rested);
    write_figure("trimmed_extra_mib", trimmed - at_start);
    end_as_it_is(checksum);
}
