#include <stdio.h>

#include "sample.h"

struct hidden {
    int unused;
};

long negate(long value) {
    return -value;
}

double sum(signed char tiny, unsigned short small, int64_t wide, float real, bool flag) {
    return (double)(tiny + small + wide + flag) + real;
}

size_t count(const char *const words[], size_t most) {
    size_t found = 0;
    while (found < most && words[found] != NULL) {
        found++;
    }
    return found;
}

point mirror(point from) {
    return (point){-from.x, -from.y};
}

static long scale(point *at, float factor) {
    return (long)((float)at->x * factor);
}

void fill(struct everything *all) {
    all->grid[1][2] = 12;
    all->pairs[1].second = -13;
    all->inner.depth = 14;
    all->high = 15;
    all->class = 16;
    all->corner.x = 17;
    all->transform = scale;
}

int everything(handle opaque, unnamed_handle unnamed) {
    return opaque == NULL ? unnamed->secret : 0;
}

long apply(long (*transform)(point *, float), point *at) {
    return transform(at, 2.5F);
}

int delete(int this) {
    return this + 1;
}

int start_(int level, const char *version, size_t size, int *out) {
    *out = (int)size;
    return version[0] == '1' ? level : -1;
}

int(peek)(const int *at) {
    return *at;
}

int renamed_v2(void) {
    return 2;
}

#undef renamed
int renamed(void) {
    return 1;
}

int without_prototype(void) {
    return 5;
}

int labelled(void) {
    return 3;
}

int variadic(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int first = va_arg(arguments, int);
    const int second = va_arg(arguments, int);
    va_end(arguments);
    return first + second;
}

#ifndef __wasm__
int only_native(void) {
    return 4;
}
#endif
