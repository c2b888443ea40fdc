// Reads words from a stack that may be damaged, without ever faulting.
#pragma once

#include "os/base.h"

// Memory that is known to be readable until the present walk ends.
struct readable {
    uintptr_t start;
    size_t bytes;
};

// `sp` is the caller's own stack pointer. On the thread's own stack this is all that lies above it.
// Any other stack may be unmapped between two walks, so nothing is remembered of it.
struct readable readable_above(uintptr_t sp);

// Asks the kernel. Empty if the page cannot be read.
struct readable readable_page(uintptr_t address);

FAST_PATH bool read_word(struct readable *readable, uintptr_t address, uintptr_t *word) {
    if (UNLIKELY(address % sizeof *word != 0)) {
        return false;
    }
    if (UNLIKELY(address - readable->start >= readable->bytes)) {
        *readable = readable_page(address);
        if (readable->bytes == 0) {
            return false;
        }
    }
    __builtin_memcpy(word, (const void *)address, sizeof *word);
    return true;
}
