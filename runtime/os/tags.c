#include "os/tags.h"

#if defined(__aarch64__)

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// So that the rest of the library runs on any AArch64.
#define WITH_TAGS(instruction) ".arch armv8.5-a+memtag\n" instruction

uintptr_t tag_mask;

bool tags_start(void) {
    const unsigned long all_but_zero = 0xFFFE;
    int saved_errno = errno;
    unsigned long mode = PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC | all_but_zero << PR_MTE_TAG_SHIFT;
    if ((getauxval(AT_HWCAP2) & HWCAP2_MTE) &&
        syscall(SYS_prctl, PR_SET_TAGGED_ADDR_CTRL, mode, 0L, 0L, 0L) == 0) {
        tag_mask = (uintptr_t)0xF << TAG_SHIFT;
    }
    errno = saved_errno;
    return tags_are_on();
}

int tags_protection(void) {
    return tags_are_on() ? PROT_MTE : 0;
}

void tags_overlook(bool overlooks) {
    if (tags_are_on() && overlooks) {
        __asm__ volatile(WITH_TAGS("msr tco, #1")::: "memory");
    } else if (tags_are_on()) {
        __asm__ volatile(WITH_TAGS("msr tco, #0")::: "memory");
    }
}

void *tags_load(const void *pointer) {
    __asm__ volatile(WITH_TAGS("ldg %0, [%0]") : "+r"(pointer)::"memory");
    return (void *)pointer;
}

void *tags_choose(const void *pointer, unsigned excluded) {
    __asm__ volatile(WITH_TAGS("irg %0, %0, %1") : "+r"(pointer) : "r"((uint64_t)excluded));
    return (void *)pointer;
}

void tags_store(void *pointer, size_t bytes) {
    for (char *at = pointer; at < (char *)pointer + bytes; at += TAGGED_BYTES) {
        __asm__ volatile(WITH_TAGS("stg %0, [%0]")::"r"(at) : "memory");
    }
}

#else

bool tags_start(void) {
    return false;
}

int tags_protection(void) {
    return 0;
}

void tags_overlook(bool overlooks) {
    (void)overlooks;
}

void *tags_load(const void *pointer) {
    return (void *)pointer;
}

void *tags_choose(const void *pointer, unsigned excluded) {
    (void)excluded;
    return (void *)pointer;
}

void tags_store(void *pointer, size_t bytes) {
    (void)pointer;
    (void)bytes;
}

#endif
