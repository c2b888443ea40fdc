#include "kernel.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

#include "require.h"

enum { POPULATE_READ = 22, GUARD_INSTALL = 102, GUARD_REMOVE = 103 };
static const uintptr_t SMALL_ADDRESS_SPACE = (uintptr_t)1 << 39;

void *__real_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t bytes);
void *__real_mremap(void *from, size_t bytes, size_t new_bytes, int flags, void *to);
int __real_madvise(void *address, size_t bytes, int advice);
int __real_mprotect(void *address, size_t bytes, int protection);
unsigned long __real_getauxval(unsigned long type);
int __real_clock_gettime(clockid_t clock, struct timespec *time);

static long clock_step;
static size_t calls_to_pass;
static size_t calls_to_fail;
static size_t failed_calls;

static bool poses_as(const char *system) {
    const char *chosen = getenv("TEST_KERNEL");
    return chosen != NULL && strcmp(chosen, system) == 0;
}

size_t kernel_page_size(void) {
    if (poses_as("pages_16k")) {
        return 16 * KIB;
    }
    return poses_as("pages_64k") ? 64 * KIB : __real_getauxval(AT_PAGESZ);
}

void kernel_fail_after(size_t calls, size_t failures) {
    calls_to_pass = calls;
    calls_to_fail = failures;
    failed_calls = 0;
}

size_t kernel_failed_calls(void) {
    return failed_calls;
}

static bool was_placed_by_the_system(const void *address) {
    return (uintptr_t)address > __real_getauxval(AT_RANDOM) / 4 * 3;
}

static bool refuses(const void *address, size_t bytes) {
    if (address == NULL || was_placed_by_the_system(address)) {
        return false; // the test's own mapping: Moat chooses its addresses
    }
    REQUIRE(((uintptr_t)address | bytes) % kernel_page_size() == 0);
    REQUIRE(!poses_as("bits_39") || (uintptr_t)address + bytes <= SMALL_ADDRESS_SPACE);
    if (failed_calls == calls_to_fail) {
        return false;
    }
    if (calls_to_pass != 0) {
        calls_to_pass--;
        return false;
    }
    failed_calls++;
    errno = ENOMEM;
    return true;
}

unsigned long __wrap_getauxval(unsigned long type) {
    if (type == AT_RANDOM && poses_as("bits_39")) {
        return SMALL_ADDRESS_SPACE - KIB;
    }
    return type == AT_PAGESZ ? kernel_page_size() : __real_getauxval(type);
}

void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    return refuses(address, bytes) ? MAP_FAILED
                                   : __real_mmap(address, bytes, protection, flags, file, offset);
}

int __wrap_munmap(void *address, size_t bytes) {
    return refuses(address, bytes) ? -1 : __real_munmap(address, bytes);
}

void *__wrap_mremap(void *from, size_t bytes, size_t new_bytes, int flags, void *to) {
    REQUIRE(new_bytes % kernel_page_size() == 0);
    return refuses(from, bytes) ? MAP_FAILED : __real_mremap(from, bytes, new_bytes, flags, to);
}

int __wrap_madvise(void *address, size_t bytes, int advice) {
    if (poses_as("no_guard_markers") && (advice == GUARD_INSTALL || advice == GUARD_REMOVE)) {
        errno = EINVAL;
        return -1;
    }
    bool is_moats = advice != POPULATE_READ; // a scan asks that of any memory
    return is_moats && refuses(address, bytes) ? -1 : __real_madvise(address, bytes, advice);
}

int __real_mincore(void *address, size_t bytes, unsigned char *resident);

// One answer for each page of the size that Moat has been told.
int __wrap_mincore(void *address, size_t bytes, unsigned char *resident) {
    for (size_t offset = 0; offset < bytes; offset += kernel_page_size()) {
        if (__real_mincore((char *)address + offset, 1, resident++) != 0) {
            return -1;
        }
    }
    return 0;
}

int __wrap_mprotect(void *address, size_t bytes, int protection) {
    // libc was laid out for the real system, so its symbols may not be changed on this one.
    if (was_placed_by_the_system(address)) {
        errno = EACCES;
        return -1;
    }
    return refuses(address, bytes) ? -1 : __real_mprotect(address, bytes, protection);
}

void kernel_set_clock_step(long nanoseconds) {
    clock_step = nanoseconds;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    static long now;
    if (clock != CLOCK_MONOTONIC || clock_step == 0) {
        return __real_clock_gettime(clock, time);
    }
    now += clock_step;
    *time = (struct timespec){now / 1000000000, now % 1000000000};
    return 0;
}
