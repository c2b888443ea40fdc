#include "os/modules.h"

#include "os/pages.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

const struct link_map *module_around(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static void read_module(struct module *module, const struct link_map *map) {
    *module = (struct module){.base = map->l_addr};
    for (const ElfW(Dyn) *entry = map->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        // The loader has added the base already, unless the section is read-only.
        uintptr_t address =
            entry->d_un.d_ptr + (entry->d_un.d_ptr < module->base ? module->base : 0);
        if (entry->d_tag == DT_SYMTAB) {
            module->symbols = (elf_symbol *)address;
        } else if (entry->d_tag == DT_STRTAB) {
            module->names = (const char *)address;
        } else if (entry->d_tag == DT_GNU_HASH) {
            module->hash_table = (const uint32_t *)address;
        }
    }
}

static uint32_t gnu_hash(const char *name) {
    uint32_t hash = 5381;
    for (; *name != '\0'; name++) {
        hash = hash * 33 + (unsigned char)*name;
    }
    return hash;
}

elf_symbol *module_symbol(const struct module *module, const char *name,
                          const elf_symbol *previous) {
    // A header, a Bloom filter, the buckets, and a chain word for each hashed symbol.
    const uint32_t *header = module->hash_table;
    if (module->symbols == NULL || module->names == NULL || header == NULL || header[0] == 0) {
        return NULL;
    }
    const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)(header + 4) + header[2]);
    const uint32_t *chains = buckets + header[0];
    uint32_t hash = gnu_hash(name);
    for (uint32_t index = buckets[hash % header[0]]; index != 0; index++) {
        uint32_t word = chains[index - header[1]];
        elf_symbol *symbol = &module->symbols[index];
        if ((word | 1) == (hash | 1) && (previous == NULL || symbol > previous) &&
            symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC &&
            strcmp(module->names + symbol->st_name, name) == 0) {
            return symbol;
        }
        if (word & 1) {
            break;
        }
    }
    return NULL;
}

bool module_behind_moat(const char *name, struct module *module) {
    const struct link_map *map = module_around(&page_size);
    while (map != NULL && (map = map->l_next) != NULL) {
        read_module(module, map);
        if (module_symbol(module, name, NULL) != NULL) {
            return true;
        }
    }
    return false;
}

bool symbol_reaches(const char *name, const void *bound, const void *own) {
    if (bound == own) {
        return true;
    }
    const struct link_map *moat = module_around(own);
    bool is_stub = false;
    for (const struct link_map *map = moat ? moat->l_prev : NULL; map != NULL; map = map->l_prev) {
        struct module module;
        read_module(&module, map);
        if (module.hash_table == NULL || module_symbol(&module, name, NULL) != NULL) {
            return false;
        }
        is_stub |= map == module_around(bound);
    }
    return is_stub;
}

// The flags of the segment around `address`. A library's first segment starts with its header.
static unsigned segment_flags(const struct module *module, const void *address) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0) {
        return 0;
    }
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - module->base - segment->p_vaddr < segment->p_memsz) {
            return segment->p_flags;
        }
    }
    return 0;
}

bool symbols_set_writable(const struct module *module, const elf_symbol *first,
                          const elf_symbol *last, bool writable) {
    unsigned flags = segment_flags(module, first);
    int protection =
        PROT_READ | (flags & PF_X ? PROT_EXEC : 0) | (writable || (flags & PF_W) ? PROT_WRITE : 0);
    uintptr_t start = round_down((uintptr_t)first, page_size);
    return flags != 0 && mprotect((void *)start, (uintptr_t)(last + 1) - start, protection) == 0;
}
