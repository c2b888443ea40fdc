#include "os/modules.h"

#include "os/pages.h"

#include <string.h>
#include <sys/mman.h>

static const ElfW(Phdr) * segment_around(const struct module *module, const void *address) {
    for (size_t index = 0; index < module->segment_count; index++) {
        const ElfW(Phdr) *segment = &module->segments[index];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - module->base - segment->p_vaddr < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

static void read_dynamic_section(struct module *module, const ElfW(Dyn) * entry) {
    for (; entry->d_tag != DT_NULL; entry++) {
        // The loader has added the base already, unless the section is read-only.
        uintptr_t address =
            entry->d_un.d_ptr + (entry->d_un.d_ptr < module->base ? module->base : 0);
        if (entry->d_tag == DT_SYMTAB) {
            module->symbols = (ElfW(Sym) *)address;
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

ElfW(Sym) *
    module_symbol(const struct module *module, const char *name, const ElfW(Sym) * previous) {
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
        ElfW(Sym) *symbol = &module->symbols[index];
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

struct search {
    const char *name;
    struct module *module;
    bool past_moat;
};

static int consider(struct dl_phdr_info *info, size_t info_size, void *context) {
    (void)info_size;
    struct search *search = context;
    struct module *module = search->module;
    *module = (struct module){
        .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum};
    if (!search->past_moat) {
        search->past_moat = segment_around(module, &page_size) != NULL;
        return 0;
    }
    for (size_t index = 0; index < module->segment_count; index++) {
        if (module->segments[index].p_type == PT_DYNAMIC) {
            read_dynamic_section(module,
                                 (ElfW(Dyn) *)(module->base + module->segments[index].p_vaddr));
        }
    }
    return module_symbol(module, search->name, NULL) != NULL;
}

bool module_behind_moat(const char *name, struct module *module) {
    return dl_iterate_phdr(consider, &(struct search){.name = name, .module = module}) != 0;
}

bool module_set_symbols_writable(const struct module *module, bool writable) {
    const ElfW(Phdr) *segment = segment_around(module, module->symbols);
    if (segment == NULL) {
        return false;
    }
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
                     (writable || (segment->p_flags & PF_W) ? PROT_WRITE : 0);
    uintptr_t start = round_down(module->base + segment->p_vaddr, page_size);
    uintptr_t end = module->base + segment->p_vaddr + segment->p_memsz;
    return mprotect((void *)start, end - start, protection) == 0;
}
