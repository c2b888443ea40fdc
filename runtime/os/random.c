// The secret stream is SipHash-2-4 of a counter.
#include "os/random.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t key[2];
static uint64_t counter;

static uint64_t rotate(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

static void mix(uint64_t lanes[4], int rounds) {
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

static void absorb(uint64_t lanes[4], uint64_t word) {
    lanes[3] ^= word;
    mix(lanes, 2);
    lanes[0] ^= word;
}

uint64_t random_secret(void) {
    uint64_t lanes[4] = {key[0] ^ 0x736F6D6570736575U, key[1] ^ 0x646F72616E646F6DU,
                         key[0] ^ 0x6C7967656E657261U, key[1] ^ 0x7465646279746573U};
    absorb(lanes, __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED));
    absorb(lanes, (uint64_t)sizeof counter << 56);
    lanes[2] ^= 0xFF;
    mix(lanes, 4);
    return lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3];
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
