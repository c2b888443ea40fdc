// Attributes and arithmetic that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
// On data shared between files, so that it is reached directly and not through a table.
#define INTERNAL extern __attribute__((visibility("hidden")))
#define FAST_PATH static inline __attribute__((always_inline))
#define SLOW_PATH __attribute__((noinline))
// Initial-exec, because the other models may call malloc on first use.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// For a value that is read without a lock and orders nothing else.
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define POKE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)

// Other threads see the stores before this no later than the stores after it.
FAST_PATH void order_stores(void) {
#if defined(__aarch64__)
    __asm__ volatile("dmb ishst" ::: "memory");
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

// The loads before this see nothing newer than the loads after it.
FAST_PATH void order_loads(void) {
#if defined(__aarch64__)
    __asm__ volatile("dmb ishld" ::: "memory");
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum { CACHE_LINE = 64, NULL_PAGE_BYTES = 4096 };

static inline size_t min_size(size_t first, size_t second) {
    return first < second ? first : second;
}

static inline size_t max_size(size_t first, size_t second) {
    return first > second ? first : second;
}

static inline size_t clamp_size(size_t value, size_t lowest, size_t highest) {
    return min_size(max_size(value, lowest), highest);
}

// `value - amount`, stopping at zero.
static inline size_t excess_over(size_t value, size_t amount) {
    return value > amount ? value - amount : 0;
}

static inline size_t round_down(size_t value, size_t power_of_two) {
    return value & ~(power_of_two - 1);
}

static inline size_t round_up(size_t value, size_t power_of_two) {
    return round_down(value + power_of_two - 1, power_of_two);
}

static inline bool is_power_of_two(size_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

// `value` must not be 0.
static inline unsigned floor_log2(size_t value) {
    return 63U - (unsigned)__builtin_clzll(value);
}

static inline size_t next_power_of_two(size_t value) {
    return value <= 1 ? 1 : (size_t)2 << floor_log2(value - 1);
}

struct product {
    uint64_t low;
    uint64_t high;
};

FAST_PATH struct product multiply_wide(uint64_t first, uint64_t second) {
#if defined(__x86_64__)
    // For a 128-bit integer, gcc saves registers that it then does not use.
    struct product product = {first, 0};
    __asm__("mulq %2" : "+a"(product.low), "=d"(product.high) : "rm"(second) : "cc");
    return product;
#else
    unsigned __int128 product = (unsigned __int128)first * second;
    return (struct product){(uint64_t)product, (uint64_t)(product >> 64)};
#endif
}
