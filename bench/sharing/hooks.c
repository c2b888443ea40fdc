// gcc's -fsanitize=thread makes the library call a hook at each load and store. These stand in for
// the sanitizer's runtime, so the library's own source is counted, and ships with no counter.
#include "lines.h"

#include <stdint.h>

#define CALLER __builtin_return_address(0)

#define PLAIN_HOOKS(bytes)                    \
    void __tsan_read##bytes(void *address) {  \
        lines_read(address, bytes);           \
    }                                         \
    void __tsan_write##bytes(void *address) { \
        lines_write(address, bytes, CALLER);  \
    }

// The trailing arguments, which are memory orders, go unread: the strongest order serves for all.
#define UPDATE_HOOK(bits, name, builtin)                                                       \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *place, uint##bits##_t value) { \
        lines_write(place, sizeof *place, CALLER);                                             \
        return builtin(place, value, __ATOMIC_SEQ_CST);                                        \
    }

// Even one that fails takes the line from the other caches.
#define COMPARE_HOOK(bits, strength)                                                        \
    bool __tsan_atomic##bits##_compare_exchange_##strength(                                 \
        uint##bits##_t *place, uint##bits##_t *expected, uint##bits##_t value) {            \
        lines_write(place, sizeof *place, CALLER);                                          \
        return __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, \
                                           __ATOMIC_SEQ_CST);                               \
    }

#define ATOMIC_HOOKS(bits)                                                   \
    uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *place) { \
        lines_read(place, sizeof *place);                                    \
        return __atomic_load_n(place, __ATOMIC_SEQ_CST);                     \
    }                                                                        \
    UPDATE_HOOK(bits, store, __atomic_exchange_n)                            \
    UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                         \
    UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                         \
    UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                         \
    UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                         \
    UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                           \
    UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                         \
    COMPARE_HOOK(bits, strong)                                               \
    COMPARE_HOOK(bits, weak)

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

void __tsan_init(void) {}

void __tsan_read_range(void *address, size_t bytes) {
    lines_read(address, bytes);
}

void __tsan_write_range(void *address, size_t bytes) {
    lines_write(address, bytes, CALLER);
}

void __tsan_atomic_thread_fence(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void __tsan_atomic_signal_fence(void) {}

// The compiler leaves these three to the sanitizer's runtime too. The linker sends them here.
void *__real_memset(void *to, int value, size_t bytes);
void *__real_memmove(void *to, const void *from, size_t bytes);

void *__wrap_memset(void *to, int value, size_t bytes) {
    lines_write(to, bytes, CALLER);
    return __real_memset(to, value, bytes);
}

void *__wrap_memmove(void *to, const void *from, size_t bytes) {
    lines_read(from, bytes);
    lines_write(to, bytes, CALLER);
    return __real_memmove(to, from, bytes);
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes)
    __attribute__((alias("__wrap_memmove")));

void __real_lock_acquire(void *lock);

void __wrap_lock_acquire(void *lock) {
    lines_lock(lock, CALLER);
    __real_lock_acquire(lock);
}
