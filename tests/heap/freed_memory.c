// Poison, zeroing and delayed reuse.
#include <malloc.h>
#include <stdlib.h>

#include "support/probes.h"

enum { SECRET = 'S', POISON = 0xE5 };

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

// A block of 32 MiB or more is unmapped instead.
static void require_fill(size_t size, size_t filled, unsigned char byte) {
    unsigned char *stale = freed(filled_block(size, SECRET));
    if (size >= 32 * MIB) {
        REQUIRE(!is_readable(stale) && !is_readable(stale + size - 1));
        return;
    }
    filled = at_most(filled, size);
    REQUIRE(holds_only(stale, filled, byte));
    REQUIRE(holds_only(stale + filled, size - filled, SECRET));
}

static void require_fill_at_all_sizes(const char *options, size_t filled, unsigned char byte) {
    set_options("trim=off");
    set_options(options);
    for (size_t size = 0; size < 600; size++) {
        require_fill(size, filled, byte);
    }
    FOR_EACH_KIND_OF_SIZE() {
        require_fill(size, filled, byte);
    }
}

MOAT_SCENARIO(free_poisons_the_first_256_bytes) {
    require_fill_at_all_sizes("", 256, POISON);
}

MOAT_SCENARIO(poison_follows_its_option) {
    require_fill_at_all_sizes("poison=1", 64, POISON);
    require_fill_at_all_sizes("poison=130", 192, POISON);
    require_fill_at_all_sizes("poison=all", SIZE_MAX, POISON);
}

MOAT_SCENARIO(without_poison_a_stale_pointer_reads_the_secret) {
    require_fill_at_all_sizes("poison=0", 0, POISON);
}

MOAT_SCENARIO(poison_stays_in_its_slot) {
    set_options("poison=all");
    for (size_t size = 1; size < 600; size += 7) {
        unsigned char *blocks[100];
        for (size_t index = 0; index < COUNT_OF(blocks); index++) {
            blocks[index] = filled_block(size, SECRET);
        }
        for (size_t index = 0; index < COUNT_OF(blocks); index += 2) {
            free(blocks[index]);
        }
        for (size_t index = 1; index < COUNT_OF(blocks); index += 2) {
            REQUIRE(holds_only(blocks[index], size, SECRET));
            free(blocks[index]);
        }
    }
}

MOAT_SCENARIO(zero_on_free_leaves_nothing) {
    require_fill_at_all_sizes("zero=free", SIZE_MAX, 0);
    static const size_t sizes[] = {1000, 300 * 1024};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = sizes[index];
        unsigned char *block = filled_block(size, SECRET);
        REQUIRE(realloc(opaque_pointer(block), size - 200) == block);
        REQUIRE(holds_only(freed(block), size, 0));
    }
}

// Whether a new block, or the new part of a grown one, ever holds something other than zeros.
static bool hands_out_old_bytes(size_t size) {
    bool found = false;
    for (int time = 0; time < (size < 32 * MIB ? 100 : 2); time++) {
        free(filled_block(size, SECRET));
        unsigned char *block = time % 2 ? malloc(size) : memalign(64, size);
        found |= !holds_only(opaque_pointer(block), size, 0);
        free(block);
        block = realloc(realloc(filled_block(size, SECRET), size - size / 8), size);
        found |= !holds_only(block + size - size / 8, size / 8, 0);
        free(block);
    }
    return found;
}

MOAT_SCENARIO(zero_on_alloc_hides_old_bytes) {
    FOR_EACH_KIND_OF_SIZE() {
        set_options("zero=off");
        REQUIRE(hands_out_old_bytes(size));
        set_options("zero=alloc");
        REQUIRE(!hands_out_old_bytes(size));
    }
}

static void *reuses_at_once(void *size) {
    bool reused = false;
    void *block = malloc((size_t)size);
    for (int time = 0; time < 300; time++) {
        unsigned char *stale = freed(block);
        if (time % 100 == 99) {
            malloc_trim(0);
        }
        block = malloc((size_t)size);
        reused |= block == stale;
    }
    free(block);
    return (void *)reused;
}

MOAT_SCENARIO(the_next_malloc_never_returns_the_block_just_freed) {
    for (size_t size = 1; size < 100 * MIB; size += size / 20 + 1) {
        REQUIRE(!reuses_at_once((void *)size));
    }
}

static void *allocate_a_batch(void *size) {
    static struct batch batch;
    batch = allocate_batch(200 * (size_t)size, (size_t)size);
    return &batch;
}

MOAT_SCENARIO(nor_when_the_block_was_a_dead_threads) {
    for (size_t size = 16; size < 300 * KIB; size *= 3) {
        struct batch *batch = run_on_thread(allocate_a_batch, (void *)size);
        for (size_t index = 0; index < batch->count; index++) {
            unsigned char *stale = freed(batch->blocks[index]);
            batch->blocks[index] = malloc(size);
            REQUIRE(batch->blocks[index] != stale);
        }
        free_batch(*batch);
    }
}

MOAT_SCENARIO(a_small_block_waits_for_eight_more_frees) {
    unsigned char *recent[8] = {0};
    for (size_t time = 0; time < 10000; time++) {
        unsigned char *block = malloc(100);
        for (size_t index = 0; index < COUNT_OF(recent); index++) {
            REQUIRE(block != recent[index]);
        }
        recent[time % COUNT_OF(recent)] = freed(block);
    }
}

MOAT_SCENARIO(without_the_quarantine_a_stale_pointer_meets_the_next_owner) {
    set_options("quarantine=off");
    REQUIRE(reuses_at_once((void *)(64 * KIB)));
    REQUIRE(reuses_at_once((void *)MIB));
}
