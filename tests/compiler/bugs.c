// Each case has one bug.
#include "cases.h"

#include <alloca.h>
#include <dirent.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-*): each is the mistake on show

typedef int vector __attribute__((vector_size(16), aligned(4)));

struct record {
    long first, second, third;
};

int global[10];
int global_neighbour[10];
static char own_global[24];
_Thread_local int thread_array[4];

CASE(store_just_past_the_end) {
    char *block = filled(1, 13);
    const char after = block[hidden(12)];
    block[hidden(13)] = after; // overflow write blocked
    free(use(block));
}

CASE(store_into_another_block) {
    int *block = filled(1, 64);
    int *other = filled(2, 64);
    block[DISTANCE(block, other)] = 0; // overflow write blocked
    UNHARMED(holds(other, 2, 64));
}

CASE(store_at_a_far_constant) {
    int *block = filled(1, 64);
    block[1000] = 0; // overflow write blocked
    use(block);
}

CASE(store_before_the_start) {
    int *block = filled(1, 64);
    block[-1] = 0; // overflow write blocked
    use(block);
}

CASE(store_before_a_large_block) {
    int *block = filled(1, 1 << 20);
    block[-1] = 0; // overflow write blocked
    use(block);
}

CASE(store_past_a_large_block) {
    char *block = filled(1, 1 << 20);
    block[hidden((1 << 20) - 1)] = 0;
    block[hidden(1 << 20)] = 0; // overflow write blocked
    free(use(block));
}

CASE(store_through_a_local_pointer) {
    int *block = filled(1, 64);
    int *other = filled(2, 64);
    int *pointer = hidden(1) ? block + DISTANCE(block, other) : use(other);
    *pointer = 0; // overflow write blocked
    UNHARMED(holds(other, 2, 64));
}

CASE(store_to_a_field_of_a_short_block) {
    struct record *record = filled(1, 20);
    record->third = 0; // overflow write blocked
    use(record);
}

CASE(store_to_an_empty_block) {
    char *block = use(malloc(0));
    *block = 0; // overflow write blocked
    free(use(block));
}

CASE(store_past_a_block_that_shrank) {
    char *block = use(realloc(filled(1, 100), 97));
    block[97] = 0; // overflow write blocked
    free(use(block));
}

CASE(store_past_a_large_block_that_shrank) {
    char *block = use(realloc(filled(1, 900000), 800000));
    char *near_end = plus(block, 799990);
    near_end[10] = 0; // overflow write blocked
    free(use(block));
}

CASE(store_to_null) {
    struct record *record = use(NULL);
    record->second = 1; // null-pointer write blocked
}

CASE(load_from_another_block) {
    int *block = filled(1, 64);
    int *other = filled(2, 64);
    UNHARMED(block[DISTANCE(block, other)] == 0); // overflow read aborted
}

CASE(load_of_the_last_of_several_fields) {
    const struct record *record = filled(1, 16);
    const long first = record->first;
    const long third = record->third; // overflow read aborted
    EXPECT(first - third == 0x0101010101010101);
}

CASE(load_before_the_start) {
    const char *block = filled(1, 64);
    EXPECT(block[-1] == 0); // overflow read aborted
}

CASE(increment_past_the_end) {
    int *block = filled(1, 16);
    block[hidden(4)]++; // overflow read aborted
    free(use(block));
}

CASE(loop_that_writes_too_far_keeps_what_fits) {
    int *block = filled(1, 101 * sizeof *block);
    const long count = hidden(128);
    for (int index = 0; index < count; index++) {
        block[index] = index; // overflow write blocked
    }
    for (int index = 0; index < 101; index++) {
        EXPECT(((int *)use(block))[index] == index);
    }
    free(block);
}

CASE(loop_that_walks_too_far_back) {
    char *block = filled(1, 100);
    char *end = block + 100;
    for (long left = hidden(300); left != 0; left--) {
        *--end = (char)left; // overflow write blocked
    }
    EXPECT(*(char *)use(block) == (char)201);
}

CASE(loop_that_cannot_end) {
    volatile char *block = filled(1, 16);
    while (hidden(1)) {
        block[20] = 0; // overflow write aborted
    }
}

CASE(vector_across_the_end) {
    int *block = filled(1, 24);
    *(vector *)(block + hidden(4)) = (vector){0}; // overflow write blocked
    EXPECT(holds(block + 4, 0, 8));
    free(block);
}

CASE(atomic_store_into_another_block) {
    int *block = filled(1, 64);
    int *other = filled(2, 64);
    __atomic_store_n(block + DISTANCE(block, other), 0, __ATOMIC_SEQ_CST); // overflow write blocked
    UNHARMED(holds(other, 2, 64));
}

CASE(atomic_exchange_past_the_end) {
    int *block = filled(1, 16);
    EXPECT(__atomic_exchange_n(block + 4, 1, __ATOMIC_SEQ_CST) == 0); // overflow write aborted
}

CASE(struct_assigned_to_a_short_block) {
    struct record *record = filled(1, 20);
    *record = *(struct record *)filled(2, sizeof *record); // overflow write blocked
    EXPECT(holds(record, 2, 20));
    free(record);
}

CASE(copy_into_another_block) {
    char *block = filled(1, 64);
    char *other = filled(2, 64);
    memcpy(block + DISTANCE(block, other), filled(0, 8), hidden(8)); // overflow write blocked
    UNHARMED(holds(other, 2, 64));
}

CASE(copy_from_a_short_block_ends_in_zeros) {
    char *to = filled(1, 64);
    char *from = filled(2, 40);
    memcpy(to, from + hidden(8), hidden(64)); // overflow read blocked
    EXPECT(holds(to, 2, 32) && holds(to + 32, 0, 32));
}

CASE(fill_of_a_negative_length) {
    char *block = filled(1, 64);
    memset(block + 8, 0, hidden(-1)); // overflow write blocked
    UNHARMED(holds(block, 1, 8) && holds(block + 8, 0, 56));
}

CASE(far_pointer_passed_to_strcpy) {
    char *block = filled(1, 64);
    char *other = filled(2, 64);
    strcpy(block + DISTANCE(block, other), use("text")); // overflow write blocked
    UNHARMED(holds(other, 2, 64) && holds(block, 1, 64));
}

CASE(store_after_free) {
    int *block = filled(1, 64);
    block[1] = 1;
    free(use(block));
    block[1] = 2; // use-after-free write blocked
    use(block);
}

CASE(store_after_closedir) {
    DIR *folder = opendir("/");
    volatile struct dirent *entry = readdir(folder);
    entry->d_type = 0;
    closedir(folder);
    entry->d_type = 1; // use-after-free write blocked
}

__attribute__((weak)) long third_of(struct record record) {
    return record.third;
}

CASE(freed_struct_passed_by_value) {
    struct record *record = filled(1, sizeof *record);
    free(use(record));
    EXPECT(third_of(*record) == 0); // use-after-free read aborted
}

CASE(store_long_after_free) {
    char *volatile block = filled(1, 48);
    free(block);
    char *last = NULL;
    for (int round = 0; round < 500000 && last != block; round++) {
        free(last);
        last = filled(2, 48);
    }
    block[0] = 0; // use-after-free write blocked
    UNHARMED(holds(last, 2, 48));
}

CASE(load_after_free_in_a_loop) {
    const int *block = filled(0, 64);
    for (long index = 0; index < hidden(8); index++) {
        EXPECT(block[index * 3 % 16] == 0); // use-after-free read aborted
        if (index == 4) {
            free(use(block));
        }
    }
}

CASE(store_after_realloc) {
    char *block = filled(1, 16);
    use(realloc(use(block), 5000));
    block[3] = 0; // use-after-free write blocked
    use(block);
}

CASE(store_inside_a_freed_large_block) {
    char *block = filled(1, 1 << 20);
    char *middle = plus(block, 300000);
    free(block);
    *middle = 0; // use-after-free write blocked
    use(middle);
}

CASE(store_to_a_freed_huge_block) {
    char *block = use(malloc(64 << 20));
    free(use(block));
    block[5] = 0; // use-after-free write blocked
    use(block);
}

CASE(store_past_a_stack_array) {
    char array[24] = {0};
    char other[24] = {0};
    array[DISTANCE(array, use(other))] = 1; // overflow write blocked
    UNHARMED(holds(use(other), 0, 24) && use(array));
}

APART void store_for_the_stack(char *array, long index) {
    array[index] = 1; // overflow write blocked
}

CASE(stack_array_passed_on) {
    char array[24] = {0};
    char other[24] = {0};
    store_for_the_stack(use(array), DISTANCE(array, use(other)));
    UNHARMED(holds(use(other), 0, 24));
}

APART void store_before(char *array) {
    array[-1] = 1; // overflow write blocked
}

CASE(stack_array_passed_on_and_underrun) {
    char array[32] = {0};
    store_before(use(array));
}

APART void store_for_a_variable_length(int *array, long index) {
    array[index] = 1; // overflow write blocked
}

CASE(array_of_variable_length) {
    for (long length = 1; length < 40; length++) {
        int array[hidden(length)];
        store_for_a_variable_length(use(array), hidden(length < 39 ? length - 1 : length));
    }
}

CASE(memory_from_alloca) {
    char *array = alloca(hidden(21));
    array[hidden(21)] = 1; // overflow write blocked
    use(array);
}

CASE(stack_array_passed_to_strcpy) {
    char array[16];
    const char *text = "far more than sixteen letters, and more than a return address, and more";
    strcpy(use(array), use(text)); // overflow write blocked
    UNHARMED(strlen(use(array)) == 15);
}

CASE(stack_array_passed_to_sprintf) {
    char array[8];
    sprintf(use(array), "%ld!", hidden(1234567890)); // overflow write blocked
    UNHARMED(strcmp(use(array), "1234567") == 0);
}

CASE(stack_array_after_a_longjmp_within_it) {
    char array[16];
    catch_jump(jump_out);
    strcpy(use(array), use("just sixteen ...")); // overflow write blocked
    use(array);
}

CASE(store_past_a_global) {
    global[DISTANCE(global, global_neighbour)] = 1; // overflow write blocked
    UNHARMED(holds(global_neighbour, 0, sizeof global_neighbour));
}

APART void store_for_a_global(int *array, long index) {
    array[index] = 1; // overflow write blocked
}

CASE(global_passed_on) {
    store_for_a_global(use(global), DISTANCE(global, global_neighbour));
    UNHARMED(holds(global_neighbour, 0, sizeof global_neighbour));
}

CASE(global_passed_to_read) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], filled(1, 100), 100) == 100);
    UNHARMED(read(ends[0], use(own_global), 100) == sizeof own_global); // overflow write blocked
}

CASE(store_past_a_thread_local_array) {
    thread_array[hidden(4)] = 1; // overflow write blocked
}

CASE(pointer_through_an_integer) {
    char *block = filled(1, 40);
    char *aligned = (char *)(((uintptr_t)block + hidden(15)) & -(uintptr_t)16);
    aligned[hidden(40)] = 0; // overflow write blocked
    free(use(block));
}

// NOLINTEND(clang-analyzer-*,clang-diagnostic-*)
