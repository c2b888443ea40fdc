// Properties of the heap's arithmetic, checked in full or against a plain loop.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "heap/slab.h"
#include "heap/state_masks.h"
#include "os/pages.h"
#include "os/random.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(every_small_size_has_a_close_slot_with_a_spare_byte) {
    assert_int_equal(size_classes[CLASS_COUNT - 1].slot_size, SMALL_LIMIT);
    for (size_t size = 0; size < SMALL_LIMIT; size++) {
        size_t slot_size = size_classes[class_of(size)].slot_size;
        assert_in_range(slot_size - size, 1, max_size(size / 8, MIN_ALIGNMENT));
        assert_int_equal(slot_size % MIN_ALIGNMENT, 0);
        assert_int_equal(state_block_size(state_for(size, slot_size, MARKS), slot_size), size);
        assert_int_equal(class_of_aligned(size, MIN_ALIGNMENT), class_of(size));
    }
}

TEST(a_power_of_two_wastes_little) {
    for (size_t size = 1024; size < SMALL_LIMIT; size *= 2) {
        assert_in_range(size_classes[class_of(size)].slot_size, size + 1, size + size / 64);
    }
}

TEST(the_reciprocal_divides_every_offset_exactly) {
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        struct size_class shape = size_classes[class];
        for (size_t offset = 0; offset < shape.slab_units * (size_t)UNIT; offset++) {
            if (multiply_wide(offset, shape.reciprocal).high != offset / shape.slot_size) {
                fail_msg("offset %zu in slots of %u", offset, shape.slot_size);
            }
        }
    }
}

TEST(state_masks_agree_with_a_loop) {
    static const slot_state samples[] = {
        0,      0,     1, STATE_HELD, 0x100, 0x7FFF, 0x8000, STATE_WAITING, STATE_WAITING | 0x4000,
        0xFF00, 0xFFFF};
    uint64_t random = 1;
    slot_state states[MASK_WIDTH + 8];
    for (int time = 0; time < 100000; time++) {
        slot_state *start = states + time % 8;
        uint32_t expected = 0;
        uint32_t live = 0;
        uint32_t waiting = 0;
        for (unsigned index = 0; index < MASK_WIDTH; index++) {
            start[index] = samples[random_below(&random, COUNT_OF(samples))];
            expected |= (uint32_t)(state_is_available(start[index])) << index;
            live |= (uint32_t)state_is_live(start[index]) << index;
            waiting |= (uint32_t)((start[index] & STATE_KIND) == STATE_WAITING) << index;
        }
        assert_int_equal(mask_available(start), expected);
        assert_int_equal(mask_live(start), live);
        assert_int_equal(mask_waiting(start), waiting);
    }
}

TEST(freed_runs_never_overlap_and_merge_back_into_one) {
    enum { UNITS = 5000, HELD = 60 };
    static struct unit_record records[UNITS + 2];
    static bool taken[UNITS + 1];
    struct run held[HELD] = {0};
    uint64_t random = 1;
    unit_records = records;
    run_free((struct run){1, UNITS, POOL_PLAIN, RUN_DIRTY});
    for (size_t step = 0; step < 100000 + HELD; step++) {
        struct run *run = &held[step < 100000 ? random_below(&random, HELD) : step - 100000];
        bool taking = run->first == 0;
        if (taking && step < 100000) {
            size_t length = 1 + random_below(&random, 60);
            struct run from = run_find(POOL_PLAIN, RUN_DIRTY, length);
            assert_true(from.length >= length);
            *run = run_carve(from, from.first + random_below(&random, 2) * (from.length - length),
                             length);
        }
        for (size_t unit = run->first; unit < run->first + run->length; unit++) {
            assert_int_not_equal(taken[unit], taking);
            taken[unit] = taking;
        }
        if (!taking) {
            run_free(*run);
            *run = (struct run){0};
        }
    }
    assert_int_equal(run_free_count(RUN_DIRTY), 1);
    assert_int_equal(run_find_long(POOL_PLAIN, RUN_DIRTY).length, UNITS);
}

int main(void) {
    pages_start();
    size_classes_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size_has_a_close_slot_with_a_spare_byte),
        cmocka_unit_test(a_power_of_two_wastes_little),
        cmocka_unit_test(the_reciprocal_divides_every_offset_exactly),
        cmocka_unit_test(state_masks_agree_with_a_loop),
        cmocka_unit_test(freed_runs_never_overlap_and_merge_back_into_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
