// Reads DWARF's numbers from a range of bytes. Past the end it gives zeros, and is marked failed.
#pragma once

#include "os/base.h"

struct reader {
    const uint8_t *next;
    const uint8_t *end;
    bool failed;
};

static inline size_t reader_left(const struct reader *reader) {
    return (size_t)(reader->end - reader->next);
}

FAST_PATH uint64_t unaligned_word(const void *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

// Splits off the next `bytes` bytes.
struct reader read_part(struct reader *reader, uint64_t bytes);
// The rest of `whole`, from `address` on.
struct reader reader_from(struct reader whole, uintptr_t address);

uint64_t read_fixed(struct reader *reader, size_t bytes);
uint64_t read_unsigned(struct reader *reader); // LEB128
uint64_t read_signed(struct reader *reader);   // the same, in two's complement

// The DW_EH_PE encodings: a format in the low half, and what it is relative to in the high half.
enum { POINTER_FORMAT = 0x0F, POINTER_FROM_HERE = 0x10, POINTER_TABLE_ENTRY = 0x3B };
uintptr_t read_pointer(struct reader *reader, unsigned encoding);
