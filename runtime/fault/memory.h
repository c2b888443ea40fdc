// Looks at the process's memory without faulting.
#pragma once

#include "os/base.h"

// Stops at the first page that cannot be read. Returns how many bytes it copied.
size_t memory_read(void *to, uintptr_t from, size_t count);

// One of the kernel's mappings.
struct region {
    uintptr_t start;
    uintptr_t end;
    bool is_readable;
    bool is_writable;
    bool is_executable;
    bool is_shared;
    bool is_file;
    bool is_device; // reading it may have effects
    bool is_first_stack;
    bool is_concealed; // left out of core dumps
};

// False if nothing is mapped there, or /proc cannot be read. Finding `is_concealed` is slow.
bool memory_find_region(uintptr_t address, bool asks_concealment, struct region *region);

// The same, from text in the form of /proc/self/maps or smaps. Takes any bytes.
bool memory_find_region_in(int descriptor, uintptr_t address, struct region *region);

// Visits every mapping in such text. False if it could not be read to its end.
bool memory_visit_regions(int descriptor, void (*visit)(const struct region *, void *),
                          void *context);
