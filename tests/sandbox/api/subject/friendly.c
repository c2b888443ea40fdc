#include "friendly.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

int add(int left, int right) {
    return left + right;
}

double mix(float small, double large, int64_t wide, unsigned char narrow) {
    return small + large + (double)wide + narrow;
}

long negate(long value) {
    return -value;
}

size_t size_of_record(void) {
    return sizeof(struct record);
}

static int triple(int value) {
    return 3 * value;
}

void fill_record(struct record *record) {
    *record = (struct record){'r', -7, "filled", {{1, 2}, {3, 4}}, 2.5, record, triple, true};
}

long total_of_records(const struct record *first) {
    long total = 0;
    for (const struct record *each = first; each != NULL; each = each->next) {
        total += each->count + each->corners[1].y + each->measure((int)strlen(each->name));
    }
    return total;
}

struct point mirror(struct point point) {
    return (struct point){point.y, point.x};
}

int64_t sum(const int32_t *numbers, size_t count) {
    int64_t total = 0;
    for (size_t index = 0; index < count; index++) {
        total += numbers[index];
    }
    return total;
}

void double_each(float *numbers, size_t count) {
    for (size_t index = 0; index < count; index++) {
        numbers[index] *= 2;
    }
}

const char *constant_text(void) {
    return "in the library's constants";
}

char *duplicate(const char *text) {
    return strdup(text);
}

static int count_so_far;

int *counter(void) {
    return &count_so_far;
}

int count_up(void) {
    return ++count_so_far;
}

// The array makes the frame large, so that a stack that is not restored soon runs out.
int apply(int (*function)(int), int value) {
    volatile int frame[1000];
    frame[(unsigned)value % 1000] = 1;
    return function(value) + frame[(unsigned)value % 1000];
}

double apply_real(double (*function)(float, double, int64_t)) {
    return function(0.5F, 0.25, INT64_C(1) << 40);
}

void lend_local(void (*function)(struct point *)) {
    struct point local = {5, 6};
    function(&local);
    count_so_far = local.x;
}

static int (*kept)(int);

void keep(int (*function)(int)) {
    kept = function;
}

int call_kept(int value) {
    return kept(value);
}

// NOLINTNEXTLINE(misc-no-recursion): to have frames to jump over
static void descend(jmp_buf out, int depth, void (*on_the_way)(void)) {
    on_the_way();
    if (depth == 0) {
        longjmp(out, 42);
    }
    descend(out, depth - 1, on_the_way);
    on_the_way();
}

int jump_from_depth(int depth, void (*on_the_way)(void)) {
    jmp_buf out;
    switch (setjmp(out)) {
    case 0:
        descend(out, depth, on_the_way);
        return 0;
    case 42:
        return 42;
    default:
        return -1;
    }
}

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static int lacks(const unsigned char *block, size_t bytes, unsigned char value) {
    return bytes != 0 && (block[0] != value || memcmp(block, block + 1, bytes - 1) != 0);
}

int churn_heap(uint32_t seed, int steps) {
    enum { BLOCKS = 200 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    int faults = 0;
    for (int step = 0; step < steps; step++) {
        const unsigned char index = next_random(&seed) % BLOCKS;
        const size_t bytes = 1 + next_random(&seed) % (2U << next_random(&seed) % 16);
        const uint32_t way = next_random(&seed) % 3;
        const size_t alignment = way == 2 ? 16U << next_random(&seed) % 9 : 16;
        faults += lacks(blocks[index], sizes[index], index);
        if (way == 0) {
            unsigned char *moved = realloc(blocks[index], bytes);
            blocks[index] = moved;
            faults += lacks(moved, bytes < sizes[index] ? bytes : sizes[index], index);
        } else if (way == 1) {
            free(blocks[index]);
            blocks[index] = calloc(1, bytes);
            faults += lacks(blocks[index], bytes, 0);
        } else {
            free(blocks[index]);
            faults += posix_memalign((void **)&blocks[index], alignment, bytes) != 0;
        }
        faults += (uintptr_t)blocks[index] % alignment != 0;
        sizes[index] = bytes;
        memset(blocks[index], index, bytes);
    }
    for (int index = 0; index < BLOCKS; index++) {
        free(blocks[index]);
    }
    return faults;
}

void *take_memory(size_t bytes) {
    return malloc(bytes);
}
