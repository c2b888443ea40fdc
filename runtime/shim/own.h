// Moat's allocation functions, under names that a program cannot replace. Each is exported under
// its usual name, and under any others that mean the same.
#pragma once

#include "os/base.h"

#include <malloc.h>
#include <stdlib.h>

void *own_malloc(size_t size);
void own_free(void *pointer);
void *own_calloc(size_t count, size_t size);
void *own_realloc(void *pointer, size_t size);
void *own_reallocarray(void *pointer, size_t count, size_t size);
void *own_memalign(size_t alignment, size_t size);
void *own_aligned_alloc(size_t alignment, size_t size);
int own_posix_memalign(void **result, size_t alignment, size_t size);
void *own_valloc(size_t size);
void *own_pvalloc(size_t size);
void own_free_sized(void *pointer, size_t size);
void own_free_aligned_sized(void *pointer, size_t alignment, size_t size);
size_t own_malloc_usable_size(void *pointer);

int own_malloc_trim(size_t pad);
int own_mallopt(int parameter, int value);
struct mallinfo own_mallinfo(void);
struct mallinfo2 own_mallinfo2(void);
void own_malloc_stats(void);
int own_malloc_info(int options, FILE *stream);

// Exports `name` for `function`, which this file defines. Weak, so that a program that links the
// static library may still bring its own.
#define EXPORT_AS(function, name) \
    EXPORT extern __typeof__(function)(name) __attribute__((weak, alias(#function)))
