#include "stack/elf.h"

#include "stack/stack.h"

#include <string.h>

struct reader elf_build_id(const elf_segment *segment, struct reader notes) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    while (segment->p_type == PT_NOTE && reader_left(&notes) != 0) {
        size_t name_bytes = read_fixed(&notes, sizeof(uint32_t));
        size_t bytes = read_fixed(&notes, sizeof(uint32_t));
        uint64_t type = read_fixed(&notes, sizeof(uint32_t));
        struct reader name = read_part(&notes, name_bytes);
        read_part(&notes, -(sizeof(ElfW(Nhdr)) + name_bytes) % alignment);
        struct reader content = read_part(&notes, bytes);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_bytes == sizeof ELF_NOTE_GNU &&
            memcmp(name.next, ELF_NOTE_GNU, name_bytes) == 0) {
            return read_part(&content, min_size(bytes, BUILD_ID_BYTES));
        }
        read_part(&notes, -bytes % alignment);
    }
    return read_part(&notes, 0);
}

static struct reader file_part(struct reader file, uint64_t offset, uint64_t bytes) {
    read_part(&file, offset);
    return read_part(&file, bytes);
}

// Copies one element of the array at `offset`.
static bool read_element(void *element, size_t bytes, struct reader file, uint64_t offset,
                         size_t index) {
    struct reader part = file_part(file, offset + index * bytes, bytes);
    if (!part.failed) {
        memcpy(element, part.next, bytes);
    }
    return !part.failed;
}

// What is not an ELF file has no segments and no sections.
static elf_header header_of(struct reader file) {
    elf_header header;
    bool is_elf = read_element(&header, sizeof header, file, 0, 0) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    return is_elf ? header : (elf_header){0};
}

struct reader elf_file_build_id(struct reader file) {
    elf_header header = header_of(file);
    struct reader id = read_part(&file, 0);
    elf_segment segment;
    for (size_t index = 0; index < header.e_phnum && reader_left(&id) == 0 &&
                           read_element(&segment, sizeof segment, file, header.e_phoff, index);
         index++) {
        id = elf_build_id(&segment, file_part(file, segment.p_offset, segment.p_filesz));
    }
    return id;
}

static const char *function_among(struct reader symbols, struct reader names, uintptr_t offset) {
    ElfW(Sym) symbol;
    for (size_t index = 0; read_element(&symbol, sizeof symbol, symbols, 0, index); index++) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            offset - symbol.st_value < symbol.st_size) {
            read_part(&names, symbol.st_name);
            return memchr(names.next, '\0', reader_left(&names)) ? (const char *)names.next : NULL;
        }
    }
    return NULL;
}

const char *elf_file_function(struct reader file, uintptr_t offset) {
    elf_header header = header_of(file);
    const char *name = NULL;
    ElfW(Shdr) symbols;
    ElfW(Shdr) names;
    for (size_t index = 0; index < header.e_shnum && name == NULL &&
                           read_element(&symbols, sizeof symbols, file, header.e_shoff, index);
         index++) {
        if ((symbols.sh_type == SHT_SYMTAB || symbols.sh_type == SHT_DYNSYM) &&
            read_element(&names, sizeof names, file, header.e_shoff, symbols.sh_link)) {
            name = function_among(file_part(file, symbols.sh_offset, symbols.sh_size),
                                  file_part(file, names.sh_offset, names.sh_size), offset);
        }
    }
    return name;
}
