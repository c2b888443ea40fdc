#include "checks/globals.h"

#include "heap/metadata.h"
#include "heap/shadow.h"

#include <stdlib.h>

// Its table is read only for an address inside it, which nobody has once it is unloaded.
struct module_globals {
    uintptr_t low;
    size_t bytes; // 0 if this place is free
    const struct moat_global *table;
    size_t count;
};

static struct module_globals *modules; // mapped for the first
static size_t module_count;

static int by_address(const void *one, const void *other) {
    const char *first = ((const struct moat_global *)one)->start;
    const char *second = ((const struct moat_global *)other)->start;
    return (first > second) - (first < second);
}

static const char *limit_of(const struct moat_global *global) {
    return global->start + padded_size(global->size);
}

void globals_add(struct moat_global *first, size_t count) {
    if (modules == NULL) {
        modules = metadata_map(MOST_CHECKED_MODULES * sizeof *modules);
    }
    size_t place = 0;
    while (place < module_count && modules[place].bytes != 0) {
        place++;
    }
    if (count == 0 || modules == NULL || place == MOST_CHECKED_MODULES) {
        return;
    }
    qsort(first, count, sizeof *first, by_address);
    for (const struct moat_global *global = first; global < first + count; global++) {
        shadow_describe(global->start, limit_of(global), global->start + global->size);
        shadow_add_long(global->start, global->size);
    }
    struct module_globals *module = &modules[place];
    POKE(module->low, (uintptr_t)first->start);
    module->table = first;
    module->count = count;
    // These pair with the acquires in globals_find.
    __atomic_store_n(&module->bytes, (size_t)(limit_of(&first[count - 1]) - first->start),
                     __ATOMIC_RELEASE);
    __atomic_store_n(&module_count, max_size(module_count, place + 1), __ATOMIC_RELEASE);
}

void globals_remove(const struct moat_global *first) {
    for (size_t place = 0; place < module_count; place++) {
        struct module_globals *module = &modules[place];
        if (module->bytes != 0 && module->table == first) {
            shadow_clear(first->start, first->start + module->bytes);
            for (size_t index = 0; index < module->count; index++) {
                shadow_remove_long(first[index].start, first[index].size);
            }
            POKE(module->bytes, 0);
        }
    }
}

static const struct moat_global *search(const struct module_globals *module, const char *address) {
    const struct moat_global *global = module->table;
    for (size_t count = module->count; count > 1; count -= count / 2) {
        global += global[count / 2].start <= address ? count / 2 : 0;
    }
    return global->start <= address && address < limit_of(global) ? global : NULL;
}

const struct moat_global *globals_find(const void *address) {
    size_t count = __atomic_load_n(&module_count, __ATOMIC_ACQUIRE);
    for (size_t place = 0; place < count; place++) {
        const struct module_globals *module = &modules[place];
        size_t bytes = __atomic_load_n(&module->bytes, __ATOMIC_ACQUIRE);
        if ((uintptr_t)address - PEEK(module->low) < bytes) {
            return search(module, address);
        }
    }
    return NULL;
}
