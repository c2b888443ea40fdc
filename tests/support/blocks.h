// Making, filling and checking blocks.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Sizes on both sides of the boundaries that allocators tend to have, from 1 byte to 3 MiB.
enum { SAMPLE_SIZE_COUNT = 24 };
extern const size_t sample_sizes[SAMPLE_SIZE_COUNT];

// Hides a value from the compiler, which rejects calls that it can see are absurd.
size_t opaque_size(size_t size);
void *opaque_pointer(void *pointer);

size_t page_size(void);
uint64_t next_random(uint64_t *state);
bool is_aligned(const void *pointer, size_t alignment);
bool holds_only(const void *block, size_t size, unsigned char byte);

// As memcpy and memset, but in the way of a program's own loop, which the libc guard does not see.
void copy_directly(void *to, const void *from, size_t count);
void fill_directly(void *to, unsigned char byte, size_t count);

// A pattern that depends on the position, so that a shifted or partial copy shows.
void write_pattern(void *block, size_t size);
bool holds_pattern(const void *block, size_t size);

// malloc that must succeed, then write_pattern.
void *patterned_block(size_t size);

// Aligned for any type and writable; on Moat, also a live block of exactly this size.
void require_live_block(void *block, size_t size);

// On Moat, the block is no longer live. Other allocators cannot be asked.
void require_freed(const void *block);

// Resident blocks of one size. The table is mapped, so that it is no part of the heap.
struct batch {
    void **blocks;
    size_t count;
};
struct batch allocate_batch(size_t total_size, size_t block_size);
void thin_out_batch(struct batch batch, size_t keep_one_in);
void free_batch(struct batch batch);

// Random malloc, calloc, realloc, memalign and free of small and large blocks, all checked.
void churn(uint64_t seed, size_t steps);
