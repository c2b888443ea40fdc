// A record of each program or library at each address where a stack has met it.
#pragma once

#include "stack/elf.h"
#include "stack/rule.h"
#include "stack/stack.h"
#include "stack/table.h"

struct loaded_image {
    struct record record;
    struct image image;
    uintptr_t start;
    size_t bytes;
    uintptr_t base;           // what the loader added to the file's addresses
    uintptr_t unwind_index;   // .eh_frame_hdr, or 0
    uintptr_t unwind_entries; // .eh_frame, in a program without the index
    // These point into the image, and so are good only while it is loaded.
    const elf_segment *segments;
    size_t segment_count;
    const uint8_t *build_id;
    bool is_permanent;
    char name[]; // the loader's: empty for the program, and perhaps relative
};

// What is loaded at `address` now. NULL if nothing is, or if memory is short. No system call
// but to map memory.
struct loaded_image *image_around(uintptr_t address);

// The segment around `address`, if it has the permission `flag`. Otherwise it is empty.
struct reader image_segment(const struct loaded_image *loaded, uintptr_t address, unsigned flag);

struct unwind_tables image_unwind_tables(const struct loaded_image *loaded);

// Gives the image its path, the first time, which may take a look at /proc. Keeps errno.
const struct image *image_with_path(struct loaded_image *loaded);
