#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "support/probes.h"

static size_t victim_size;

static unsigned char *overflowed(size_t size) {
    unsigned char *block = filled_block(size, 'a');
    block[size] = '\0';
    return block;
}

static void overflow_and_free(void) {
    free(overflowed(victim_size));
}

static void overflow_and_realloc(void) {
    opaque_pointer(realloc(overflowed(victim_size), victim_size + 1));
}

MOAT_SCENARIO(one_byte_too_many_aborts_free_and_realloc) {
    FOR_EACH_KIND_OF_SIZE() {
        victim_size = size;
        expect_report("moat: corruption aborted: free()");
        REQUIRE_EQUAL(run_in_child(overflow_and_free), 128 + SIGABRT);
        expect_report("moat: corruption aborted: realloc()");
        REQUIRE_EQUAL(run_in_child(overflow_and_realloc), 128 + SIGABRT);
    }
}

MOAT_SCENARIO(without_a_canary_the_overflow_goes_unseen) {
    set_options("canary=off");
    FOR_EACH_KIND_OF_SIZE() {
        victim_size = size;
        REQUIRE_EQUAL(run_in_child(overflow_and_free), 0);
    }
}

MOAT_SCENARIO(the_first_byte_is_none_that_overflows_commonly_write) {
    for (size_t size = 0; size < 140 * KIB; size += size < 5000 ? 1 : 509) {
        unsigned char *block = opaque_pointer(malloc(size));
        REQUIRE(block[size] >= 0x80 && block[size] != 0xFF && block[size] != 0xE5);
        free(block);
    }
}

MOAT_SCENARIO(each_of_the_first_sixteen_spare_bytes_counts) {
    unsigned char *block = filled_block(32, 'a');
    for (size_t offset = 32; offset < 48; offset++) {
        block[offset] ^= 1;
        expect_report("moat: corruption continued: moat_verify()");
        REQUIRE_EQUAL(moat_verify(), 1);
        block[offset] ^= 1;
    }
    free(block);
}

static void move_a_canary(void) {
    unsigned char *first = filled_block(32, 'a');
    unsigned char *second = filled_block(32, 'a');
    copy_directly(second, first, opaque_size(48));
    free(second);
}

MOAT_SCENARIO(one_blocks_canary_is_no_good_for_another) {
    expect_report("moat: corruption aborted");
    REQUIRE_EQUAL(run_in_child(move_a_canary), 128 + SIGABRT);
}

MOAT_SCENARIO(no_block_holds_an_old_canary) {
    set_options("poison=0");
    static const size_t sizes[] = {1000, 200 * 1024};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = sizes[index];
        unsigned char *block = filled_block(size, 0);
        unsigned char *grown = realloc(opaque_pointer(block), size + 16);
        REQUIRE(grown == block && holds_only(grown, size + 16, 0));
        REQUIRE(holds_only(freed(grown), size + 24, 0));
    }
}

MOAT_SCENARIO(a_block_keeps_the_canary_setting_that_it_was_made_with) {
    set_options("on_error=continue");
    FOR_EACH_KIND_OF_SIZE() {
        set_options("canary=on");
        unsigned char *with = overflowed(size);
        set_options("canary=off");
        unsigned char *without = filled_block(size, 'a');
        expect_report("moat: corruption continued: free()");
        free(with);
        set_options("canary=on");
        free(without);
    }
}

MOAT_SCENARIO(continue_never_reuses_a_damaged_block) {
    set_options("on_error=continue,quarantine=off");
    FOR_EACH_KIND_OF_SIZE() {
        expect_report("moat: corruption continued: free()");
        unsigned char *damaged = freed(overflowed(size));
        unsigned char *other = overflowed(size);
        expect_report("moat: corruption continued: realloc()");
        unsigned char *copy = realloc(opaque_pointer(other), size);
        REQUIRE(copy != other && holds_only(copy, size, 'a'));
        for (int time = 0; time < 300; time++) {
            unsigned char *block = freed(malloc(size));
            REQUIRE(block != damaged && block != other);
        }
        free(copy);
    }
}

MOAT_SCENARIO(verify_counts_every_damaged_block_and_names_sixteen) {
    enum { ROUNDS = 2, COUNT = ROUNDS * COUNT_OF(KINDS_OF_SIZE) };
    unsigned char *ends[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        size_t size = KINDS_OF_SIZE[index / ROUNDS];
        ends[index] = (unsigned char *)opaque_pointer(malloc(size)) + size;
        *ends[index] ^= 0xFF;
    }
    for (int report = 0; report < 16; report++) {
        expect_report("moat: corruption continued: moat_verify()");
    }
    REQUIRE_EQUAL(moat_verify(), COUNT);
    for (size_t index = 0; index < COUNT; index++) {
        *ends[index] ^= 0xFF;
    }
}

static bool stop;

static void *recycle_one_slot(void *unused) {
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        free(realloc(realloc(malloc(40), 41), 40));
    }
    return unused;
}

MOAT_SCENARIO(verify_takes_no_call_in_progress_for_damage) {
    set_options("quarantine=off");
    pthread_t thread = start_thread(recycle_one_slot, NULL);
    for (int time = 0; time < 20000; time++) {
        REQUIRE_EQUAL(moat_verify(), 0);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    join_thread(thread);
}
