#include "reclaim/cache_hash.h"

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

struct lanes {
    uint64_t a, b, c, d;
};

FAST_PATH uint64_t rotate(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

FAST_PATH void mix(struct lanes *lanes) {
    lanes->a += lanes->b;
    lanes->c += lanes->d;
    lanes->b = rotate(lanes->b, 13) ^ lanes->a;
    lanes->d = rotate(lanes->d, 16) ^ lanes->c;
    lanes->a = rotate(lanes->a, 32) + lanes->d;
    lanes->c += lanes->b;
    lanes->b = rotate(lanes->b, 17) ^ lanes->c;
    lanes->d = rotate(lanes->d, 21) ^ lanes->a;
    lanes->c = rotate(lanes->c, 32);
}

FAST_PATH void absorb(struct lanes *lanes, uint64_t word) {
    lanes->d ^= word;
    mix(lanes);
    mix(lanes);
    lanes->a ^= word;
}

uint64_t keyed_hash(const uint64_t secret[2], const void *bytes, size_t size) {
    struct lanes lanes = {secret[0] ^ 0x736F6D6570736575U, secret[1] ^ 0x646F72616E646F6DU,
                          secret[0] ^ 0x6C7967656E657261U, secret[1] ^ 0x7465646279746573U};
    const unsigned char *start = bytes;
    size_t whole = round_down(size, sizeof(uint64_t));
    for (size_t offset = 0; offset < whole; offset += sizeof(uint64_t)) {
        absorb(&lanes, *(const loose_word *)(start + offset));
    }
    uint64_t last = (uint64_t)size << 56;
    for (size_t offset = whole; offset < size; offset++) {
        last |= (uint64_t)start[offset] << 8 * (offset - whole);
    }
    absorb(&lanes, last);
    lanes.c ^= 0xFF;
    for (int round = 0; round < 4; round++) {
        mix(&lanes);
    }
    return lanes.a ^ lanes.b ^ lanes.c ^ lanes.d;
}
