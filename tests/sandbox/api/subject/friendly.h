// A correct library that uses each kind of type that crosses a sandbox's boundary.
#ifndef SUBJECT_FRIENDLY_H
#define SUBJECT_FRIENDLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct point {
    short x;
    short y;
};

// Its layout differs between the two ABIs from the second member on.
struct record {
    char tag;
    long count;
    const char *name;
    struct point corners[2];
    double weight;
    struct record *next;
    int (*measure)(int);
    bool is_set;
};

int add(int left, int right);
double mix(float small, double large, int64_t wide, unsigned char narrow);
long negate(long value);
size_t size_of_record(void);
void fill_record(struct record *record);
long total_of_records(const struct record *first);
struct point mirror(struct point point);
int64_t sum(const int32_t *numbers, size_t count);
void double_each(float *numbers, size_t count);

const char *constant_text(void);
char *duplicate(const char *text);
int *counter(void);
int count_up(void);

int apply(int (*function)(int), int value);
double apply_real(double (*function)(float, double, int64_t));
void lend_local(void (*function)(struct point *));
void keep(int (*function)(int));
int call_kept(int value);
int jump_from_depth(int depth, void (*on_the_way)(void));

// Gives the number of blocks that lost their contents or their alignment.
int churn_heap(uint32_t seed, int steps);
void *take_memory(size_t bytes);

#endif
