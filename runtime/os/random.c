// The secret stream is the keyed hash of a counter.
#include "os/random.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t key[2];
static uint64_t counter;

FAST_PATH uint64_t rotate(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

FAST_PATH void mix(uint64_t lanes[4], int rounds) {
    for (int round = 0; round < rounds; round++) {
        lanes[0] += lanes[1];
        lanes[2] += lanes[3];
        lanes[1] = rotate(lanes[1], 13) ^ lanes[0];
        lanes[3] = rotate(lanes[3], 16) ^ lanes[2];
        lanes[0] = rotate(lanes[0], 32) + lanes[3];
        lanes[2] += lanes[1];
        lanes[1] = rotate(lanes[1], 17) ^ lanes[2];
        lanes[3] = rotate(lanes[3], 21) ^ lanes[0];
        lanes[2] = rotate(lanes[2], 32);
    }
}

FAST_PATH void absorb(uint64_t lanes[4], uint64_t word) {
    lanes[3] ^= word;
    mix(lanes, 2);
    lanes[0] ^= word;
}

uint64_t keyed_hash(const uint64_t secret[2], const void *bytes, size_t size) {
    typedef uint64_t loose_word __attribute__((aligned(1), may_alias));
    uint64_t lanes[4] = {secret[0] ^ 0x736F6D6570736575U, secret[1] ^ 0x646F72616E646F6DU,
                         secret[0] ^ 0x6C7967656E657261U, secret[1] ^ 0x7465646279746573U};
    const unsigned char *start = bytes;
    size_t whole = round_down(size, sizeof(uint64_t));
    for (size_t offset = 0; offset < whole; offset += sizeof(uint64_t)) {
        absorb(lanes, *(const loose_word *)(start + offset));
    }
    uint64_t last = (uint64_t)size << 56;
    for (size_t offset = whole; offset < size; offset++) {
        last |= (uint64_t)start[offset] << 8 * (offset - whole);
    }
    absorb(lanes, last);
    lanes[2] ^= 0xFF;
    mix(lanes, 4);
    return lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3];
}

uint64_t random_secret(void) {
    uint64_t number = __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    return keyed_hash(key, &number, sizeof number);
}

void random_start(void) {
    int saved_errno = errno;
    if (syscall(SYS_getrandom, key, sizeof key, GRND_NONBLOCK) != sizeof key) {
        // Early in boot, or under a filter. glibc's stack protector uses these bytes too.
        memcpy(key, (const void *)getauxval(AT_RANDOM), sizeof key);
    }
    errno = saved_errno;
}

void random_diverge(uint64_t word) {
    key[0] ^= word;
}
