// The kernel's view of this process. Nothing here allocates, so looking changes nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t resident_bytes(void);
size_t mapped_bytes(void);
size_t locked_bytes(void);
// Private writable mappings: what strict overcommit charges for, touched or not.
size_t accountable_bytes(void);
size_t thread_count(void);
size_t mapping_count(void);

struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool anonymous;
    char flags[128]; // the VmFlags line of smaps
};

// Adds up what `measure` gives for each mapping.
size_t sum_over_mappings(size_t (*measure)(const struct mapping *mapping));
bool has_flag(const struct mapping *mapping, const char *flag);
