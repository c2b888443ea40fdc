// The dynamic symbols of loaded libraries. Unlike dlsym, this never allocates.
#pragma once

#include "os/base.h"

#include <link.h>

struct module {
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *hash_table;
};

// Finds the first library that defines `name` and was loaded after Moat, so that its symbols give
// way to Moat's.
bool module_behind_moat(const char *name, struct module *module);

// The next definition of `name` after `previous`, which may be NULL. Versions share a name.
ElfW(Sym) *
    module_symbol(const struct module *module, const char *name, const ElfW(Sym) * previous);

// Lets the module's symbols be changed, or ends that.
bool module_set_symbols_writable(const struct module *module, bool writable);
