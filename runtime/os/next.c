// Only glibc and the libraries before it are visited. They came with the program and are never
// unloaded, so that part of the loader's list needs no lock.
#include "os/next.h"

#include "os/modules.h"

#include <gnu/libc-version.h>

// The loader relocates a preloaded library late, after it has run the IFUNC resolvers of the
// others. Those may call a wrapper, at a time when Moat can name nothing outside itself.
static bool is_relocated(void) {
    static const volatile void *volatile self = &self;
    return self == &self;
}

// For that time, which is on the first thread. The kernel has left the place of the program's
// headers further up the stack, and the loader has noted its list in the program for debuggers.
static const struct link_map *first_module(void) {
    const uintptr_t *words = __builtin_frame_address(0);
    while (words[0] != AT_PHDR || words[2] != AT_PHENT || words[3] != sizeof(ElfW(Phdr)) ||
           words[4] != AT_PHNUM) {
        words++;
    }
    const ElfW(Phdr) *segments = (const void *)words[1];
    uintptr_t entries = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + words[5]; segment++) {
        if (segment->p_type == PT_PHDR) {
            entries += (uintptr_t)segments - segment->p_vaddr;
        } else if (segment->p_type == PT_DYNAMIC) {
            entries += segment->p_vaddr;
        }
    }
    for (const ElfW(Dyn) *entry = (const void *)entries; entry != NULL && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == DT_DEBUG) {
            return ((const struct r_debug *)entry->d_un.d_ptr)->r_map;
        }
    }
    return NULL;
}

static const struct link_map *libc_module(void) {
    if (is_relocated()) {
        // By its data, because a function's address may be a stub in the program.
        return module_around(gnu_get_libc_version());
    }
    const struct link_map *map = first_module();
    while (map != NULL && module_function(map, "gnu_get_libc_version") == NULL) {
        map = map->l_next;
    }
    return map;
}

static const struct link_map *moat_module(const struct link_map *libc) {
    static const char in_moat;
    if (is_relocated()) {
        return module_around(&in_moat);
    }
    const struct link_map *nearest = libc; // of those that start below Moat's data
    for (const struct link_map *map = libc; map != NULL; map = map->l_prev) {
        if ((uintptr_t)&in_moat - map->l_addr < (uintptr_t)&in_moat - nearest->l_addr) {
            nearest = map;
        }
    }
    return nearest;
}

// The library after Moat, or glibc if Moat comes after that.
static const struct link_map *first_to_ask(const struct link_map *libc) {
    const struct link_map *moat = moat_module(libc);
    for (const struct link_map *map = libc; map != NULL; map = map->l_prev) {
        if (map->l_prev == moat) {
            return map;
        }
    }
    return libc;
}

void *next_function(const char *name) {
    const struct link_map *libc = libc_module();
    for (const struct link_map *map = first_to_ask(libc); map != NULL; map = map->l_next) {
        void *function = module_function(map, name);
        if (function != NULL || map == libc) {
            return function;
        }
    }
    return NULL;
}

void *libc_function(const char *name) {
    const struct link_map *libc = libc_module();
    return libc != NULL ? module_function(libc, name) : NULL;
}
