// Loops that become masked accesses, gathers and vectors of pointers where the processor has them.
#include "cases.h"

// NOLINTBEGIN(clang-analyzer-unix.Malloc)

enum { COUNT = 256, PRESENT = 101 };

APART void clear_chosen(int *restrict numbers, const int *restrict chosen) {
    for (int index = 0; index < COUNT; index++) {
        if (chosen[index]) {
            numbers[index] = 0;
        }
    }
}

CASE(lanes_that_are_masked_off) {
    int *numbers = filled(1, PRESENT * sizeof(int));
    clear_chosen(numbers, memset(filled(0, COUNT * sizeof(int)), 1, PRESENT * sizeof(int)));
    EXPECT(holds(numbers, 0, PRESENT * sizeof(int)));
}

APART void copy_chosen(int *restrict numbers, const int *restrict chosen) {
    for (int index = 0; index < COUNT; index++) {
        if (chosen[index]) {
            numbers[index] = chosen[index]; // overflow write blocked
        }
    }
}

CASE(one_lane_too_many) {
    int *numbers = filled(0, PRESENT * sizeof(int));
    copy_chosen(numbers, memset(filled(0, COUNT * sizeof(int)), 1, (PRESENT + 1) * sizeof(int)));
    EXPECT(holds(numbers, 1, PRESENT * sizeof(int)));
    free(numbers);
}

APART int gather(const int *numbers, const int *indices) {
    int sum = 0;
    for (int index = 0; index < COUNT; index++) {
        sum += numbers[indices[index]]; // overflow read aborted
    }
    return sum;
}

CASE(one_bad_index_among_many) {
    int *indices = filled(0, COUNT * sizeof(int));
    indices[PRESENT] = 1000;
    EXPECT(gather(filled(0, 16), use(indices)) == 0);
}

APART void shift_all(char **restrict shifted, char *const *restrict pointers) {
    for (int index = 0; index < COUNT; index++) {
        shifted[index] = pointers[index] - 8;
    }
}

CASE(strays_made_in_a_vector) {
    char *pointers[COUNT];
    char *shifted[COUNT];
    for (int index = 0; index < COUNT; index++) {
        pointers[index] = filled(1, 31);
    }
    shift_all(use(shifted), use(pointers));
    for (int index = 0; index < COUNT; index++) {
        EXPECT(shifted[index][8] == 1);
    }
}

// NOLINTEND(clang-analyzer-unix.Malloc)
