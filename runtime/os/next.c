// Only glibc and the libraries before it are visited. They came with the program and are never
// unloaded, so that part of the loader's list needs no lock.
#include "os/next.h"

#include "os/modules.h"

#include <gnu/libc-version.h>

// By its data, because a function's address may be a stub in the program.
static const struct link_map *libc_module(void) {
    return module_around(gnu_get_libc_version());
}

// The library after Moat, or glibc if Moat comes after that.
static const struct link_map *first_to_ask(const struct link_map *libc) {
    static const char in_moat;
    const struct link_map *moat = module_around(&in_moat);
    for (const struct link_map *map = libc; map != NULL; map = map->l_prev) {
        if (map->l_prev == moat) {
            return map;
        }
    }
    return libc;
}

void *next_version(const char *name, const char *version) {
    const struct link_map *libc = libc_module();
    for (const struct link_map *map = first_to_ask(libc); map != NULL; map = map->l_next) {
        void *function = module_function(map, name, version);
        if (function != NULL || map == libc) {
            return function;
        }
    }
    return NULL;
}

void *next_function(const char *name) {
    return next_version(name, NULL);
}

void *libc_function(const char *name) {
    const struct link_map *libc = libc_module();
    return libc != NULL ? module_function(libc, name, NULL) : NULL;
}
