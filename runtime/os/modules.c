#include "os/modules.h"

#include "os/pages.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__aarch64__)
#include <sys/ifunc.h>
#endif

bool constructors_have_begun;

const struct link_map *module_around(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

bool module_holds(const void *address) {
    // In a static program, glibc knows of the code alone.
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char _end[] __attribute__((visibility("hidden")));
    return (uintptr_t)address - (uintptr_t)__ehdr_start <
               (uintptr_t)_end - (uintptr_t)__ehdr_start ||
           module_around(address) != NULL;
}

// Nothing from here to module_function may call a string function, not even through an initialiser
// that the compiler turns into memset: the guard finds those functions by these.

static const void *dynamic_table(const struct link_map *map, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = map->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            // The loader has added the base to some, unless the section is read-only.
            uintptr_t address = entry->d_un.d_ptr;
            return (const void *)(address + (address < map->l_addr ? map->l_addr : 0));
        }
    }
    return NULL;
}

static void read_module(struct module *module, const struct link_map *map) {
    module->base = map->l_addr;
    module->symbols = (elf_symbol *)dynamic_table(map, DT_SYMTAB);
    module->names = dynamic_table(map, DT_STRTAB);
    module->hash_table = dynamic_table(map, DT_GNU_HASH);
}

static bool is_same_name(const char *first, const char *second) {
    for (; *first == *second; first++, second++) {
        if (*first == '\0') {
            return true;
        }
    }
    return false;
}

static uint32_t gnu_hash(const char *name) {
    uint32_t hash = 5381;
    for (; *name != '\0'; name++) {
        hash = hash * 33 + (unsigned char)*name;
    }
    return hash;
}

static bool defines(const struct module *module, const elf_symbol *symbol, const char *name) {
    return symbol->st_shndx != SHN_UNDEF && is_same_name(module->names + symbol->st_name, name);
}

static bool is_indirect(const elf_symbol *symbol) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static elf_symbol *hashed_symbol(const struct module *module, const char *name,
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
            defines(module, symbol, name)) {
            return symbol;
        }
        if (word & 1) {
            break;
        }
    }
    return NULL;
}

// Also in a library that has only the System V hash table, whose second word counts the symbols.
static const elf_symbol *any_symbol(const struct link_map *map, const struct module *module,
                                    const char *name, const elf_symbol *previous) {
    const uint32_t *old_table = module->hash_table == NULL ? dynamic_table(map, DT_HASH) : NULL;
    if (old_table == NULL) {
        return hashed_symbol(module, name, previous);
    }
    for (const elf_symbol *symbol = previous != NULL ? previous + 1 : module->symbols;
         symbol < module->symbols + old_table[1]; symbol++) {
        if (defines(module, symbol, name)) {
            return symbol;
        }
    }
    return NULL;
}

static bool is_default_version(const struct link_map *map, const struct module *module,
                               const elf_symbol *symbol) {
    enum { NOT_DEFAULT = 0x8000 };
    const ElfW(Versym) *numbers = dynamic_table(map, DT_VERSYM);
    return numbers == NULL || !(numbers[symbol - module->symbols] & NOT_DEFAULT);
}

// Asks a resolver which routine suits this processor, with the arguments that the loader gives it.
static void *resolve(const struct module *module, uintptr_t resolver) {
#if defined(__aarch64__)
    // Straight from glibc, where that is the library, since Moat may not be relocated yet.
    const elf_symbol *own = hashed_symbol(module, "getauxval", NULL);
    __auto_type value_of =
        own != NULL ? (__typeof__(getauxval) *)(module->base + own->st_value) : getauxval;
    __ifunc_arg_t features;
    features._size = offsetof(__ifunc_arg_t, _hwcap2) + sizeof features._hwcap2;
    features._hwcap = value_of(AT_HWCAP);
    features._hwcap2 = value_of(AT_HWCAP2);
    return ((void *(*)(uint64_t, const __ifunc_arg_t *))resolver)(
        features._hwcap | _IFUNC_ARG_HWCAP, &features);
#else
    (void)module;
    return ((void *(*)(void))resolver)();
#endif
}

void *module_function(const struct link_map *map, const char *name) {
    struct module module;
    read_module(&module, map);
    const elf_symbol *symbol = NULL;
    while ((symbol = any_symbol(map, &module, name, symbol)) != NULL) {
        if (is_default_version(map, &module, symbol)) {
            uintptr_t address = module.base + symbol->st_value;
            return is_indirect(symbol) ? resolve(&module, address) : (void *)address;
        }
    }
    return NULL;
}

elf_symbol *module_symbol(const struct module *module, const char *name,
                          const elf_symbol *previous) {
    elf_symbol *symbol = hashed_symbol(module, name, previous);
    while (symbol != NULL && is_indirect(symbol)) {
        symbol = hashed_symbol(module, name, symbol);
    }
    return symbol;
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
