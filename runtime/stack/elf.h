// The few things that are read from ELF files directly, loaded or not.
#pragma once

#include "stack/reader.h"

#include <link.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;

// The first BUILD_ID_BYTES of the build id among the notes of `segment`. Empty if there is none.
struct reader elf_build_id(const elf_segment *segment, struct reader notes);

// These take a whole file, and stay inside it whatever it holds.
struct reader elf_file_build_id(struct reader file);
// The function that holds `offset`, by the symbol tables, or NULL.
const char *elf_file_function(struct reader file, uintptr_t offset);
