// The child's malloc, which serves from the shared memory so that the host can reach every block.
// Only the child reads this state, and it has one thread.
//
// Chunks lie end to end up to `top`. No two free chunks touch, and none touches the top.
#include "child.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct chunk {
    size_t size_before;     // of the chunk below if that is free, or else zero
    size_t size;            // header included
    struct chunk *next;     // while it is free; otherwise the block starts here
    struct chunk *previous; // NULL for the first of a bin
};

enum {
    ALIGNMENT = 16,
    HEADER_BYTES = offsetof(struct chunk, next),
    STEP_BITS = 2, // four bins for each doubling
    BIN_COUNT = 64 << STEP_BITS,
};

static struct chunk *bins[BIN_COUNT];
static uint64_t filled_bins[BIN_COUNT / 64];
static char *top;       // has room for a header
static char *untouched; // all from here on is zero
static char *end;

void moat_heap_start(char *start, size_t bytes) {
    top = start;
    untouched = start + HEADER_BYTES;
    end = start + bytes - HEADER_BYTES;
}

static struct chunk *at(const void *start, size_t offset) {
    return (struct chunk *)((uintptr_t)start + offset);
}

static struct chunk *chunk_of(const void *block) {
    return at(block, -(size_t)HEADER_BYTES);
}

static struct chunk *after(const struct chunk *chunk) {
    return at(chunk, chunk->size);
}

static bool is_free(const struct chunk *chunk) {
    return (const char *)chunk != top && after(chunk)->size_before != 0;
}

static unsigned bin_of(size_t size) {
    const unsigned shift = 63 - (unsigned)__builtin_clzl(size) - STEP_BITS;
    return (shift << STEP_BITS) + (unsigned)(size >> shift);
}

static void put_in_bin(struct chunk *chunk) {
    const unsigned bin = bin_of(chunk->size);
    chunk->next = bins[bin];
    chunk->previous = NULL;
    if (chunk->next != NULL) {
        chunk->next->previous = chunk;
    }
    bins[bin] = chunk;
    filled_bins[bin / 64] |= 1UL << bin % 64;
    after(chunk)->size_before = chunk->size;
}

static void take_from_bin(struct chunk *chunk) {
    const unsigned bin = bin_of(chunk->size);
    *(chunk->previous == NULL ? &bins[bin] : &chunk->previous->next) = chunk->next;
    if (chunk->next != NULL) {
        chunk->next->previous = chunk->previous;
    }
    if (bins[bin] == NULL) {
        filled_bins[bin / 64] &= ~(1UL << bin % 64);
    }
    after(chunk)->size_before = 0;
}

static void release(struct chunk *chunk) {
    struct chunk *above = after(chunk);
    if (is_free(above)) {
        take_from_bin(above);
        chunk->size += above->size;
    }
    if (chunk->size_before != 0) {
        struct chunk *below = at(chunk, -chunk->size_before);
        take_from_bin(below);
        below->size += chunk->size;
        chunk = below;
    }
    if ((char *)after(chunk) == top) {
        top = (char *)chunk;
    } else {
        put_in_bin(chunk);
    }
}

// Gives the second part.
static struct chunk *split(struct chunk *chunk, size_t size) {
    struct chunk *rest = at(chunk, size);
    rest->size_before = 0;
    rest->size = chunk->size - size;
    chunk->size = size;
    return rest;
}

static void *trimmed_block(struct chunk *chunk, size_t size) {
    if (chunk->size - size >= sizeof(struct chunk)) {
        release(split(chunk, size));
    }
    return at(chunk, HEADER_BYTES);
}

static struct chunk *find_free(size_t size) {
    const unsigned own = bin_of(size);
    if (bins[own] != NULL && bins[own]->size >= size) {
        return bins[own];
    }
    for (unsigned bin = own + 1; bin < BIN_COUNT; bin = (bin | 63) + 1) {
        const uint64_t filled = filled_bins[bin / 64] >> bin % 64;
        if (filled != 0) {
            return bins[bin + (unsigned)__builtin_ctzl(filled)];
        }
    }
    return NULL;
}

static void raise_top(size_t bytes) {
    if (bytes > (size_t)(end - top)) {
        moat_end_with(MESSAGE_NO_MEMORY, 0);
    }
    top += bytes;
    at(top, 0)->size_before = 0;
    if (untouched < top + HEADER_BYTES) {
        untouched = top + HEADER_BYTES;
    }
}

static size_t size_for(size_t bytes) {
    if (bytes > PTRDIFF_MAX / 4) {
        moat_end_with(MESSAGE_NO_MEMORY, 0);
    }
    const size_t size = (bytes + HEADER_BYTES + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    return size < sizeof(struct chunk) ? sizeof(struct chunk) : size;
}

static struct chunk *take(size_t size) {
    struct chunk *chunk = find_free(size);
    if (chunk != NULL) {
        take_from_bin(chunk);
        return chunk;
    }
    chunk = at(top, 0);
    raise_top(size);
    chunk->size = size;
    return chunk;
}

static void *allocate(size_t bytes) {
    const size_t size = size_for(bytes);
    return trimmed_block(take(size), size);
}

void *malloc(size_t bytes) {
    return allocate(bytes);
}

void free(void *block) {
    if (block != NULL) {
        release(chunk_of(block));
    }
}

void *calloc(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    const char *zero_from = untouched;
    char *block = allocate(bytes);
    const size_t used_before = block < zero_from ? (size_t)(zero_from - block) : 0;
    return memset(block, 0, bytes < used_before ? bytes : used_before);
}

size_t malloc_usable_size(void *block) {
    return block == NULL ? 0 : chunk_of(block)->size - HEADER_BYTES;
}

void *realloc(void *block, size_t bytes) {
    if (block == NULL) {
        return allocate(bytes);
    }
    struct chunk *chunk = chunk_of(block);
    if (bytes == 0) {
        release(chunk);
        return NULL;
    }
    const size_t size = size_for(bytes);
    struct chunk *above = after(chunk);
    if (size > chunk->size && (char *)above == top) {
        raise_top(size - chunk->size);
        chunk->size = size;
    } else if (size > chunk->size && is_free(above)) {
        take_from_bin(above);
        chunk->size += above->size;
    }
    if (size <= chunk->size) {
        return trimmed_block(chunk, size);
    }
    void *moved = memcpy(allocate(bytes), block, chunk->size - HEADER_BYTES);
    release(chunk);
    return moved;
}

void *memalign(size_t alignment, size_t bytes) {
    if ((alignment & (alignment - 1)) != 0) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= ALIGNMENT) {
        return allocate(bytes);
    }
    const size_t size = size_for(bytes);
    struct chunk *front = take(size + size_for(alignment) + sizeof(struct chunk));
    const uintptr_t least = (uintptr_t)front + sizeof(struct chunk) + HEADER_BYTES;
    struct chunk *chunk = split(front, sizeof(struct chunk) + (-least & (alignment - 1)));
    release(front);
    return trimmed_block(chunk, size);
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    return memalign(alignment, bytes);
}

int posix_memalign(void **block, size_t alignment, size_t bytes) {
    void *found = alignment < sizeof(void *) ? NULL : memalign(alignment, bytes);
    if (found == NULL) {
        return EINVAL;
    }
    *block = found;
    return 0;
}

void *valloc(size_t bytes) {
    return memalign((size_t)getpagesize(), bytes);
}

void *pvalloc(size_t bytes) {
    const size_t page = (size_t)getpagesize();
    return memalign(page, (size_for(bytes) + page - 1) & -page);
}
