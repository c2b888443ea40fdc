#include "stack/reader.h"

struct reader read_part(struct reader *reader, uint64_t bytes) {
    const uint8_t *start = reader->next;
    if (bytes > reader_left(reader)) {
        reader->next = reader->end;
        reader->failed = true;
        return *reader;
    }
    reader->next += bytes;
    return (struct reader){start, reader->next, reader->failed};
}

struct reader reader_from(struct reader whole, uintptr_t address) {
    read_part(&whole, address - (uintptr_t)whole.next);
    return whole;
}

uint64_t read_fixed(struct reader *reader, size_t bytes) {
    struct reader part = read_part(reader, bytes);
    uint64_t value = 0;
    while (part.end != part.next) {
        value = value << 8 | *--part.end;
    }
    return value;
}

static uint64_t extend_sign(uint64_t value, unsigned bits) {
    uint64_t sign = (uint64_t)1 << (min_size(bits, 64) - 1);
    return (value ^ sign) - sign;
}

static uint64_t read_groups(struct reader *reader, bool is_signed) {
    enum { GROUP_BITS = 7, MORE = 1 << GROUP_BITS };
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += GROUP_BITS) {
        uint64_t byte = read_fixed(reader, 1);
        value |= byte % MORE << shift;
        if (byte < MORE) {
            return is_signed ? extend_sign(value, shift + GROUP_BITS) : value;
        }
    }
    reader->failed = true;
    return 0;
}

uint64_t read_unsigned(struct reader *reader) {
    return read_groups(reader, false);
}

uint64_t read_signed(struct reader *reader) {
    return read_groups(reader, true);
}

uintptr_t read_pointer(struct reader *reader, unsigned encoding) {
    enum { WORD, LEB128, TWO_BYTES, FOUR_BYTES, EIGHT_BYTES, SIGNED = 8 };
    uintptr_t base = encoding & POINTER_FROM_HERE ? (uintptr_t)reader->next : 0;
    unsigned format = encoding % SIGNED;
    if (format > EIGHT_BYTES || encoding > (POINTER_FROM_HERE | POINTER_FORMAT)) {
        reader->failed = true;
        return 0;
    }
    if (format == LEB128) {
        return base + read_groups(reader, encoding & SIGNED);
    }
    unsigned bytes = format == WORD ? sizeof base : 1U << (format - 1);
    uint64_t value = read_fixed(reader, bytes);
    return base + (encoding & SIGNED ? extend_sign(value, 8 * bytes) : value);
}
